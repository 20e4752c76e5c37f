#pragma once

#include <optional>

#include "core/ledger/allocations.h"
#include "core/padding/pattern.h"

// The program gets a sub-buffer of a padded parent, and must not be able to tell.
namespace clsan {

// How near to the bands the host has been.
enum class HostReach : uint8_t { kNone, kOldMap, kUnwatchedMap };

// The padded allocation behind an object: a buffer, or a block of SVM or USM.
struct Padding : RefCounted {
  using CopyFunction = decltype(&::clEnqueueSVMMemcpy);

  // `window` is null, or a sub-buffer over all of the buffer.
  Padding(const Layout& layout, cl_mem_flags flags, cl_mem buffer, cl_mem window)
      : layout(layout), flags(flags), buffer_(buffer), window_(window) {}
  Padding(const Layout& layout, std::shared_ptr<Allocation> block, CopyFunction copy)
      : layout(layout), block_(std::move(block)), copy_(copy) {}

  cl_mem Buffer() const { return buffer_.Get(); }
  // What a command must name to reach the buffer's bytes.
  cl_mem Target() const { return window_.Get() ? window_.Get() : Buffer(); }
  const std::shared_ptr<Allocation>& Block() const { return block_; }

  // Neither blocks.
  cl_int Read(cl_command_queue queue, size_t offset, std::span<uint8_t> to, cl_uint count, const cl_event* after,
              cl_event* done) const;
  cl_int Write(cl_command_queue queue, size_t offset, std::span<const uint8_t> from, cl_uint count,
               const cl_event* after, cl_event* done) const;

  bool armed = false;  // The bands hold their patterns.
  HostReach host_reach = HostReach::kNone;
  const Layout layout;
  const cl_mem_flags flags = 0;

 private:
  OwnedBuffer buffer_{nullptr};
  OwnedBuffer window_{nullptr};
  std::shared_ptr<Allocation> block_;
  CopyFunction copy_ = nullptr;
};

// A plain buffer over the same bytes as a padded one, for a driver that refuses an image over a sub-buffer. Null on
// failure.
cl_mem CreateAlias(const Memory& buffer);

// Sub-buffers cannot nest, so that of a padded buffer is cut from the hidden parent.
cl_mem CreateSiblingBuffer(const Memory& buffer, cl_mem_flags flags, const cl_buffer_region& region, cl_int* error);

// The object whose destruction stands for the padded buffer's: the parent outlives the buffer's siblings too.
cl_mem HiddenParent(const Memory& buffer);

// What a command must name to reach the hidden parent's bytes, and where the buffer or sub-buffer begins among them.
cl_mem PaddedTarget(const Memory& memory);
size_t OriginInHiddenParent(const Memory& memory);

// The device memory that a live handle of this object pins.
uint64_t PinnedBytes(const Memory& memory);

// Corrects the driver's answer to clGetMemObjectInfo, given in `value`, where padding would show in it.
void HidePadding(const Memory& memory, cl_mem_info name, void* value);

}  // namespace clsan
