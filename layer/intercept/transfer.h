#pragma once

#include "intercept/command_buffer_handlers.h"

namespace clsan {

// The ends of a read, write, copy or fill. Each is checked against its object as it is added.
class Transfer {
 public:
  using Use = Access::Use;

  explicit Transfer(Call& call) : call_(call) {}

  Transfer& Buffer(Use use, cl_mem handle, size_t offset, size_t size);
  Transfer& Buffer(Use use, cl_mem handle, const Box& box);
  Transfer& Image(Use use, cl_mem handle, const size_t* origin, const size_t* region);
  // SVM, USM, or else host memory.
  Transfer& Pointer(Use use, const void* pointer, size_t size);

  Transfer& Host(Use use, const void* pointer, const Box& box);
  Transfer& HostImage(Use use, const void* pointer, cl_mem image, const size_t* region, size_t row_pitch,
                      size_t slice_pitch);

  Transfer& Pattern(size_t size) {
    pattern_size_ = size;
    return *this;
  }

  bool Fits() const { return fits_ && call_.Refusal() == CL_SUCCESS; }

  // Enqueues or records it, unless a range did not fit.
  template <class Typed>
  cl_int Submit(Typed& call, [[maybe_unused]] cl_bool blocking = CL_FALSE) {
    if (!Fits()) return CL_INVALID_VALUE;
    std::conditional_t<Typed::kRecords, RecordedCommand, ApiCommand> command(call);
    command.accesses = std::move(accesses_);
    command.host = std::move(host_);
    command.blocking = blocking;
    command.pattern_size = pattern_size_;
    if constexpr (Typed::kRecords) {
      return command.Conclude(call.Forward());
    } else {
      return command.Submit(call);
    }
  }

 private:
  Transfer& Add(Use use, Memory* memory, bool fits, std::optional<Extent> part,
                std::shared_ptr<const Rows> box = nullptr);
  Transfer& Add(Use use, HostRegion region);

  Call& call_;
  bool fits_ = true;
  size_t pattern_size_ = 0;
  Accesses accesses_;
  decltype(Command::host) host_;
};

// As Access::box has it, or null if that is not known.
std::shared_ptr<const Rows> PackedBox(const Memory& image, const Pixels& pixels);

// The bytes that a region of an image takes when tightly packed, or 0 if that is not known.
size_t PackedSize(const Memory* image, const size_t* region);

// PoCL before 7 and Rusticl get a sub-buffer wrong in a rectangular or image copy. For such a driver this turns a
// padded buffer and an offset into the hidden parent and an offset.
void AvoidSubBuffer(const Memory* memory, cl_mem& handle, size_t& offset);
// `room` takes the new origin.
void AvoidSubBuffer(const Memory* memory, cl_mem& handle, const size_t*& origin, std::array<size_t, 3>& room);

}  // namespace clsan
