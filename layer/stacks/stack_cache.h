#pragma once

#include "report/finding.h"
#include "support/hash.h"

namespace clsan {

// Knows a stack again without unwinding it. For a stack that keeps coming, it learns where the return addresses and
// the frame pointers lie. If the stack pointer and the words in those places are the same later on, so is the stack.
// Takes no lock.
class StackCache {
 public:
  // `frame` is the caller's frame address. `key` covers all else that the result depends on.
  StackCache(const void* frame, const char* call, uint64_t key)
      : base_(reinterpret_cast<uintptr_t>(frame)),
        place_(Mix(base_ << 16, reinterpret_cast<uintptr_t>(call))),
        key_(place_ + key) {}

  // kNoStack if it is not known.
  StackId Find() const;

  // After a miss: `id` is what the innermost `frames` frames have turned out to be.
  void Learn(StackId id, size_t frames) const;

 private:
  uintptr_t base_;
  uint64_t place_;
  uint64_t key_;
};

}  // namespace clsan
