#pragma once

#include <array>
#include <list>
#include <vector>
#include "kernel_checks/protocol.h"
#include "objects/submission.h"

namespace clsan {

// As logbook_layout.h describes it.
using Region = std::array<cl_ulong, 4>;

// What a region's id stands for.
struct Target {
  bool operator==(const Target&) const = default;

  uint32_t id;
  std::string name;    // Of the parameter.
  Ref<Memory> memory;  // Null for local memory.
  uint64_t size;
};

// All that a finding says of a launch. Launches that agree in it can share a logbook.
struct LaunchFacts {
  bool operator==(const LaunchFacts&) const = default;

  Ref<const KernelInfo> kernel;
  std::vector<Ref<const Rewritten>> units;
  StackId site;
  StackId program_created;
  Range range;
  std::vector<Target> targets{};
  std::vector<Region> allocations{};  // The SVM and USM in which pointers are looked up.
};

// A buffer in which launches write down their bad accesses. Launches that may run side by side never share one, since a
// driver may put commands that share a buffer in order.
struct Logbook {
  LaunchFacts facts;
  Ref<OwnedBuffer> buffer;
  Ref<Queue> queue;
  Ticket last_launch{};
  cl_uint launches = 0;
  bool is_gated = false;
  bool in_hand = true;  // Of a launch that is on its way to the driver.
};

namespace kernel_checks {

// None of these is called under the Lock, unless it takes it.

// These two give null if the driver has no memory for one.
Ref<OwnedBuffer> NewLogbookBuffer(const Context& context, const std::vector<Region>& allocations);
Ref<Logbook> TakeLogbook(Queue& queue, LaunchFacts facts, bool has_wait_list);
// `ticket` is empty if the launch did not happen.
void ReturnLogbook(Logbook& logbook, const Ticket& ticket, bool is_gated);

// Enqueues reads of the logbooks of the queue's launches, unless it is held up. CollectReadbacks reports on them.
void ReadLogbooks(Queue& queue);
void ReadAllLogbooks();

// Gives back the buffers that are kept for reuse.
void DropSpareLogbooks(Context& context);
// How many buffers clsan holds.
size_t CountLogbooks(Lock& lock, const Context& context);
void NoteUnreadLogbooks(Lock& lock);

}  // namespace kernel_checks

}  // namespace clsan
