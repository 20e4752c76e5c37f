#pragma once

#include <atomic>

#include "guards/guard.h"

// Checks that have been enqueued, from then until their results have been looked at.
namespace clsan {

struct Inspection {
  Ref<Guard> guard;
  Ref<Memory> memory;
  Suspects suspects;
  std::vector<uint8_t> bands;  // Front, then back. The driver fills it.
  uint32_t arming;

  Ref<OwnedEvent> done;
  Ticket follows;
  Ref<Contents> contents{};
  Ref<Allocation> block{};  // Unlike a buffer, SVM is not kept for the commands that use it.
  uint32_t unfenced_commands = 0;
  size_t weight = 0;                           // The memory that it holds up.
  Ref<std::atomic<cl_int>> reported_status{};  // In place of `done`, once that has been given up.
  bool waited_in_vain = false;
};

void AwaitInspection(Lock& lock, Inspection inspection);

// Room for an inspection's bands, holding their patterns. Fresh memory would cost more than the reads that fill it.
std::vector<uint8_t> RoomForBands(const Layout& layout);

size_t CountInspections(Lock& lock);

// Whether so many results are outstanding that optional checks should stop.
bool InspectionsBackedUp();

enum class Patience {
  kNone,
  // A moment, for checks that follow work which the program has waited for.
  kBrief,
  // Longer, for the same checks. Those still running then let go of their events, which would keep a context alive.
  kSettle,
  // At exit: for all of them, for as long as they make progress.
  kLast,
};

// Looks at the results that have arrived, and raises findings.
void CollectInspections(Patience patience);

// In a forked child, which has none of the driver's threads.
void ForgetInspections();

}  // namespace clsan
