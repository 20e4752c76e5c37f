#include "runtime/lock.h"

#include <exception>

#include "runtime/unchecked.h"
#include "support/mutexes.h"

namespace clsan {
namespace {

// Not a thread-local variable, each use of which costs a call in a shared library.
constinit Lock* held = nullptr;

void Run(const std::function<void()>& action) {
  try {
    action();
  } catch (const std::exception&) {
    GiveUp();
  }
}

}  // namespace

Lock::Lock() {
  Mutex(MutexRank::kState).lock();
  held = this;
}

Lock::~Lock() {
  Mutex(MutexRank::kState).unlock();
  if (!first_deferred_) return;
  Run(first_deferred_);
  for (const auto& action : deferred_) Run(action);
}

bool Lock::HeldByThisThread() { return Mutex(MutexRank::kState).HeldByThisThread(); }

void AfterUnlock(std::function<void()> action) {
  if (!Lock::HeldByThisThread()) return action();
  (held->first_deferred_ ? held->deferred_.emplace_back() : held->first_deferred_) = std::move(action);
}

}  // namespace clsan
