#pragma once

#include <functional>
#include <vector>

namespace clsan {

// Guards the ledger and the state of every check. A function that touches them takes a `Lock&` as proof.
//
// It is never held across a driver call: drivers run the program's callbacks inside their calls and on their own
// threads, and those callbacks call OpenCL.
class Lock {
 public:
  Lock();
  ~Lock();
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;

  static bool HeldByThisThread();

 private:
  friend void AfterUnlock(std::function<void()> action);
  std::function<void()> first_deferred_;  // There is seldom a second.
  std::vector<std::function<void()>> deferred_;
};

// Runs `action` when this thread lets go of the lock, or now if it does not hold it.
void AfterUnlock(std::function<void()> action);

}  // namespace clsan
