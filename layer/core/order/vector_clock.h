#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <map>
#include <memory>

#include "core/lock.h"

namespace clsan {

class WaitNotice;

// Numbered commands, each of which starts only when those before it have ended.
class Strand : public RefCounted {
 public:
  explicit Strand(Lock& lock);

  uint64_t Id() const { return id_; }

  // The program knows that all up to this number have ended.
  uint64_t Waited() const { return waited_; }
  void Advance(Lock& lock, uint64_t number) {
    if (number <= waited_ || ignores_waits) return;
    waited_ = number;
    if (notices_) GiveNotice(lock);
  }

  uint64_t last = 0;
  // A command can fail, and be waited for, while one of its user events is still not set.
  bool ignores_waits = false;

 private:
  friend WaitNotice;

  void GiveNotice(Lock& lock);

  uint64_t id_;
  uint64_t waited_ = 0;
  std::unique_ptr<std::multimap<uint64_t, WaitNotice*>> notices_;
};

// How far along each strand something lies. It leaves out what has been waited for. Copies share their memory, and so
// does a join with its operands: a clock for each of N commands on N strands takes N log N.
class VectorClock {
 public:
  VectorClock() = default;
  VectorClock(Strand& strand, uint64_t number);

  bool Empty() const { return !root_; }
  bool operator==(const VectorClock&) const = default;

  // Zero if it has no entry, which may be because that has been waited for.
  uint64_t At(const Strand& strand) const;

  void Join(Lock& lock, const VectorClock& other);

  void MarkWaited(Lock& lock) const;

  // Stops when `visit` returns false.
  void ForEachUnwaited(Lock& lock, absl::FunctionRef<bool(Strand&)> visit) const;
  bool AllWaited(Lock& lock) const;

  struct Node;

 private:
  Ref<const Node> root_;
};

}  // namespace clsan
