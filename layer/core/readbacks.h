#pragma once

#include <atomic>
#include <chrono>
#include <memory>

#include "core/ledger/object.h"
#include "core/order/timeline.h"
#include "driver/driver.h"

namespace clsan {

// Reads that clsan has enqueued for itself, from then until their results have been looked at.
struct Readback {
  virtual ~Readback() = default;
  // Not under the Lock. Those with one `subject` are concluded in order.
  virtual void Conclude(bool succeeded) = 0;

  // The report cannot wait for it. Lists what that leaves unchecked.
  virtual void Abandon(Lock& /*lock*/) {}

  const void* subject = nullptr;
  SharedEvent done;
  Ticket follows;
  size_t weight = 0;                                     // The memory that it holds up. Never zero.
  std::shared_ptr<std::atomic<cl_int>> reported_status;  // In place of `done`, once that has been given up.
  bool waited_in_vain = false;
};

void AwaitReadback(Lock& lock, std::unique_ptr<Readback> readback);
void AbandonReadbacks(Lock& lock);

// Whether so many results are outstanding that optional checks should stop.
bool ReadbacksBackedUp();

enum class Patience {
  kNone,
  // A moment, for reads that follow work which the program has waited for.
  kBrief,
  // Longer, for the same reads. Those still running then let go of their events, which would keep a context alive.
  kSettle,
  // At exit, or before commands are cancelled: for all of them, for as long as they make progress.
  kLast,
};

// Looks at the results that have arrived, and raises findings.
void CollectReadbacks(Patience patience);

// Its execution status, once it has ended or the time is up.
cl_int StatusWithin(std::chrono::milliseconds limit, const OwnedEvent& event);

// For a read that clsan cannot do without. Returns whether it succeeded in time.
bool WaitAtMost(std::chrono::milliseconds limit, const OwnedEvent& event);

// In a forked child, which has none of the driver's threads.
void ForgetReadbacks();

}  // namespace clsan
