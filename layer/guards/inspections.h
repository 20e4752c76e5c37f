#pragma once

#include <vector>
#include "guards/guard.h"
#include "objects/readbacks.h"

namespace clsan {

// A check of a guard that has been enqueued.
struct Inspection {
  Ref<Guard> guard;
  Ref<Memory> memory;
  Suspects suspects;
  std::vector<uint8_t> bands;  // Front, then back. The driver fills it.
  uint32_t arming;
  Ref<Contents> contents{};
  Ref<Allocation> block{};  // Unlike a buffer, SVM is not kept for the commands that use it.
  uint32_t unfenced_commands = 0;
};

// Has it judged once `done` has ended.
void AwaitInspection(Lock& lock, Inspection inspection, Ref<OwnedEvent> done, const Ticket& follows);

// Room for an inspection's bands, holding their patterns. Fresh memory would cost more than the reads that fill it.
std::vector<uint8_t> RoomForBands(const Layout& layout);

}  // namespace clsan
