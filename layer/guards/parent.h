#pragma once

#include <span>
#include "objects/allocations.h"

namespace clsan {

// The padded allocation behind a guarded object: a buffer, or a block of SVM or USM.
class Parent {
 public:
  using CopyFunction = decltype(&::clEnqueueSVMMemcpy);

  // `window` is null, or a sub-buffer over all of the buffer.
  Parent(cl_mem buffer, cl_mem window) : buffer_(buffer), window_(window) {}
  Parent(Ref<Allocation> allocation, CopyFunction copy) : allocation_(std::move(allocation)), copy_(copy) {}

  cl_mem Buffer() const { return buffer_.Get(); }
  // What a command must name to reach the buffer's bytes.
  cl_mem Target() const { return window_.Get() ? window_.Get() : Buffer(); }
  const Ref<Allocation>& Block() const { return allocation_; }

  // Neither blocks.
  cl_int Read(cl_command_queue queue, size_t offset, std::span<uint8_t> to, auto... events) const {
    return Buffer() ? Driver().clEnqueueReadBuffer(queue, Target(), CL_FALSE, offset, to.size(), to.data(), events...)
                    : copy_(queue, CL_FALSE, to.data(), allocation_->Base() + offset, to.size(), events...);
  }

  cl_int Write(cl_command_queue queue, size_t offset, std::span<const uint8_t> from, auto... events) const {
    return Buffer()
               ? Driver().clEnqueueWriteBuffer(queue, Target(), CL_FALSE, offset, from.size(), from.data(), events...)
               : copy_(queue, CL_FALSE, allocation_->Base() + offset, from.data(), from.size(), events...);
  }

 private:
  OwnedBuffer buffer_{nullptr};
  OwnedBuffer window_{nullptr};
  Ref<Allocation> allocation_;
  CopyFunction copy_ = nullptr;
};

}  // namespace clsan
