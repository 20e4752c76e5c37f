#pragma once

#include <atomic>
#include <memory>
#include <utility>

#include "support/slab.h"

namespace clsan {

// At most one value of each type, kept for as long as the record that has this. It is how a check hangs its own state
// on an object that knows nothing of the check. Attaching is thread-safe; the values are their owners' to guard.
class Attachments {
 public:
  Attachments() = default;
  Attachments(const Attachments&) = delete;
  Attachments& operator=(const Attachments&) = delete;
  ~Attachments() {
    for (Link* link = first_.load(std::memory_order_relaxed); link;) delete std::exchange(link, link->next);
  }

  // Null if there is none.
  template <class T>
  T* Find() const {
    for (Link* link = first_.load(std::memory_order_acquire); link; link = link->next) {
      if (link->type == &Holder<T>::type_tag) return &static_cast<Holder<T>*>(link)->value;
    }
    return nullptr;
  }

  // Makes it, if there is none.
  template <class T>
  T& Get() const {
    T* found = Find<T>();
    return found ? *found : Add<T>();
  }

 private:
  struct Link : FromSlab {
    virtual ~Link() = default;
    const void* type = nullptr;
    Link* next = nullptr;
  };

  template <class T>
  struct Holder : Link {
    static_assert(alignof(T) <= kAlignment);
    static inline char type_tag = 0;
    T value{};
  };

  template <class T>
  [[gnu::noinline]] T& Add() const {
    for (;;) {
      Link* first = first_.load(std::memory_order_acquire);
      if (T* found = Find<T>()) return *found;
      auto added = std::make_unique<Holder<T>>();
      added->type = &Holder<T>::type_tag;
      added->next = first;
      if (first_.compare_exchange_strong(first, added.get())) return added.release()->value;
    }
  }

  mutable std::atomic<Link*> first_ = nullptr;
};

}  // namespace clsan
