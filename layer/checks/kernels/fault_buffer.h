#pragma once

#include <array>
#include <list>
#include <vector>

#include "checks/kernels/fault_buffer_layout.h"
#include "checks/kernels/proof/prover.h"
#include "core/command.h"

namespace clsan::kernels {

class JunkCopies;

// As fault_buffer_layout.h describes it.
using Region = std::array<cl_ulong, 4>;

// What a region's id stands for.
struct Target {
  bool operator==(const Target&) const = default;

  uint32_t id;
  std::string name;    // Of the parameter.
  Ref<Memory> memory;  // Null for local memory.
  uint64_t size;

  // With exact definedness.
  bool was_never_written = false;
  std::shared_ptr<JunkCopies> junk_copies{};
};

// The SVM and USM in which pointers are looked up, by address.
struct AllocationTable {
  std::vector<Ref<Memory>> memories;
  std::vector<Region> regions;
};

// What the prover has said of a launch that is checked all the same.
struct Claim {
  bool operator==(const Claim&) const = default;

  std::shared_ptr<const proof::Verdict> verdict;
  const Rewritten* unit = nullptr;  // Whose sites it names.
};

// All that a finding says of a launch. Launches that agree in it can share a fault buffer.
struct LaunchFacts {
  bool operator==(const LaunchFacts&) const = default;

  Ref<const KernelInfo> kernel;
  std::vector<std::shared_ptr<const Rewritten>> units;
  StackId site;
  StackId program_created;
  Range range;
  std::vector<Target> targets{};
  std::shared_ptr<const AllocationTable> allocations{};
  Claim claim{};
  bool reports_nan = false;
};

// By slot.
using ReportedHits = std::array<uint64_t, __clsan_most_slots>;

// A buffer in which launches write down their bad accesses. Launches that may run side by side never share one, since a
// driver may put commands that share a buffer in order.
struct FaultBuffer {
  LaunchFacts facts;
  std::shared_ptr<OwnedBuffer> buffer;
  Ref<Queue> queue{};
  Ticket last_launch{};
  cl_uint launches = 0;
  bool is_gated = false;
  bool in_hand = true;                             // Of a launch that is on its way to the driver.
  std::shared_ptr<ReportedHits> reported{};        // Only for a command buffer's, which is never cleared.
  std::vector<Ref<const LaunchRecord>> records{};  // Of each launch, unless it is a command buffer's.
};

// None of these is called under the Lock, unless it takes it.

// These two give null if the driver has no memory for one.
std::shared_ptr<OwnedBuffer> NewFaultBufferBuffer(const Context& context, const AllocationTable* allocations);
std::shared_ptr<FaultBuffer> TakeFaultBuffer(Queue& queue, LaunchFacts facts, bool has_wait_list);
// `ticket` is empty if the launch did not happen.
void ReturnFaultBuffer(FaultBuffer& fault_buffer, const Ticket& ticket, bool is_gated);
// Has a recorded launch's buffer read after this replay.
void AwaitReplay(Lock& lock, const FaultBuffer& recorded, const Command& replay);

// Enqueues reads of the fault buffers of the queue's launches, unless it is held up. CollectReadbacks reports on them.
void ReadFaultBuffers(Queue& queue);
void ReadAllFaultBuffers();

// Gives back the buffers that are kept for reuse.
void DropSpareFaultBuffers(Context& context);
// How many buffers clsan holds.
size_t CountFaultBuffers(Lock& lock, const Context& context);
void NoteUnreadFaultBuffers(Lock& lock);

}  // namespace clsan::kernels
