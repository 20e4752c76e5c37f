#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <new>

namespace clsan {

// Memory for short lists, on the stack while it lasts. It costs nothing to set up or to drop, which cannot be said of
// std::pmr::monotonic_buffer_resource.
class ScratchMemory final : public std::pmr::memory_resource {
  static constexpr size_t kGrain = alignof(std::max_align_t);

  void* do_allocate(size_t bytes, size_t /*alignment*/) override {
    bytes = (bytes + kGrain - 1) / kGrain * kGrain;
    if (bytes >= room_.size() - used_) return operator new(bytes);
    used_ += bytes;
    return &room_[used_ - bytes];
  }

  void do_deallocate(void* block, size_t /*bytes*/, size_t /*alignment*/) override {
    if (reinterpret_cast<uintptr_t>(block) - reinterpret_cast<uintptr_t>(room_.data()) >= room_.size())
      operator delete(block);
  }

  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  size_t used_ = 0;
  alignas(kGrain) std::array<std::byte, 1024> room_;
};

}  // namespace clsan
