#pragma once

#include <atomic>
#include <concepts>
#include <cstdint>
#include <utility>

#include "support/slab.h"

namespace clsan {

// A record that counts its own references. Beside std::shared_ptr that saves 28 bytes, and 8 for each reference.
class RefCounted : public FromSlab {
 public:
  RefCounted() = default;
  RefCounted(const RefCounted&) = delete;
  RefCounted& operator=(const RefCounted&) = delete;
  virtual ~RefCounted() = default;

 private:
  template <class T>
  friend class Ref;

  mutable std::atomic<uint32_t> shares_ = 0;
};

// Keeps a RefCounted alive. T need be complete only where it is used.
template <class T>
class Ref {
 public:
  Ref() = default;
  Ref(std::nullptr_t) {}
  Ref(T* record) : record_(record) { Add(); }
  Ref(const Ref& other) : record_(other.record_) { Add(); }
  Ref(Ref&& other) noexcept : record_(std::exchange(other.record_, nullptr)) {}
  template <class U>
  requires std::convertible_to<U*, T*> Ref(Ref<U> other) : record_(std::exchange(other.record_, nullptr)) {}
  Ref& operator=(Ref other) noexcept {
    std::swap(record_, other.record_);
    return *this;
  }
  ~Ref() {
    if (record_ && record_->shares_.fetch_sub(1, std::memory_order_acq_rel) == 1) delete record_;
  }

  // NOLINTBEGIN(readability-identifier-naming): as the standard's pointers name them
  T* get() const { return static_cast<T*>(const_cast<RefCounted*>(record_)); }
  void reset() { *this = nullptr; }
  // NOLINTEND(readability-identifier-naming)
  T* operator->() const { return get(); }
  T& operator*() const { return *get(); }
  explicit operator bool() const { return record_ != nullptr; }
  bool operator==(const Ref&) const = default;

 private:
  template <class U>
  friend class Ref;

  void Add() const {
    if (record_) record_->shares_.fetch_add(1, std::memory_order_relaxed);
  }

  const RefCounted* record_ = nullptr;
};

template <class T, class... Args>
Ref<T> MakeRef(Args&&... args) {
  static_assert(alignof(T) <= FromSlab::kAlignment);
  return Ref<T>(new T(std::forward<Args>(args)...));
}

}  // namespace clsan
