#include "runtime/lock.h"

#include <exception>

#include "runtime/unchecked.h"
#include "support/mutexes.h"

namespace clsan {
namespace {

constinit thread_local Lock* held = nullptr;

}  // namespace

Lock::Lock() {
  Mutex(MutexRank::kState).lock();
  held = this;
}

Lock::~Lock() {
  held = nullptr;
  Mutex(MutexRank::kState).unlock();
  for (const auto& action : deferred_) {
    try {
      action();
    } catch (const std::exception&) {
      GiveUp();
    }
  }
}

bool Lock::HeldByThisThread() { return held != nullptr; }

void AfterUnlock(std::function<void()> action) {
  if (held) {
    held->deferred_.push_back(std::move(action));
  } else {
    action();
  }
}

}  // namespace clsan
