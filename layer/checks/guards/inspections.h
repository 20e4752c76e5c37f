#pragma once

#include <vector>

#include "checks/guards/guard.h"
#include "core/readbacks.h"

namespace clsan::guards {

// A check of a guard that has been enqueued.
struct Inspection {
  Ref<Guard> guard;
  Ref<Memory> memory;
  Suspects suspects;
  std::vector<uint8_t> bands;  // Front, then back. The driver fills it.
  uint32_t arming;
  std::shared_ptr<Contents> contents{};
  std::shared_ptr<Allocation> block{};  // Unlike a buffer, SVM is not kept for the commands that use it.
  HostReach host_reach = HostReach::kNone;
  uint32_t unfenced_commands = 0;
};

// Has it judged once `done` has ended.
void AwaitInspection(Lock& lock, Inspection inspection, SharedEvent done, const Ticket& follows);

// Room for an inspection's bands, holding their patterns. Fresh memory would cost more than the reads that fill it.
std::vector<uint8_t> RoomForBands(const Layout& layout);

}  // namespace clsan::guards
