#pragma once

#include <atomic>
#include <memory>

#include "support/immortal.h"

namespace clsan {

// Members that few objects need, at the cost of a pointer to the rest. Reading sees defaults until the first Edit.
template <class T>
class Lazy {
 public:
  Lazy() = default;
  Lazy(const Lazy&) = delete;
  Lazy& operator=(const Lazy&) = delete;
  ~Lazy() { delete value_.load(std::memory_order_relaxed); }

  explicit operator bool() const { return value_.load(std::memory_order_acquire) != nullptr; }

  const T* operator->() const {
    const T* value = value_.load(std::memory_order_acquire);
    return value ? value : &Immortal<T>();
  }

  // Needs the Lock, once other threads can see the object.
  T& Edit() {
    if (!*this) value_.store(new T(), std::memory_order_release);
    return *value_.load(std::memory_order_relaxed);
  }

 private:
  std::atomic<T*> value_ = nullptr;
};

// The same for members that are used only under the Lock, and are made by their first use.
template <class T>
class OnDemand {
 public:
  explicit operator bool() const { return value_ != nullptr; }

  T* operator->() const {
    if (!value_) value_ = std::make_unique<T>();
    return value_.get();
  }

 private:
  mutable std::unique_ptr<T> value_;
};

}  // namespace clsan
