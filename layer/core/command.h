#pragma once

#include <absl/functional/function_ref.h>

#include <array>
#include <deque>

#include "core/call.h"
#include "core/launch_record.h"
#include "core/named_range.h"
#include "recorder/unchecked.h"

namespace clsan {

// Takes a range as the API does.
inline uint64_t DigestOfRange(cl_uint dimensions, const size_t* offset, const size_t* global, const size_t* local) {
  uint64_t digest = dimensions;
  for (cl_uint i = 0; i < dimensions && i < 3; ++i) {
    digest = Mix(digest, (global ? global[i] : 1) ^ (local ? local[i] << 44 : 0));
    if (offset) digest = Mix(digest, offset[i]);
  }
  return digest;
}

inline uint64_t ShapeOf(const Kernel& kernel, uint64_t range_digest) {
  return Mix(kernel.info->identity + kernel.values_digest, range_digest);
}

// Which ranges and scalars a plan may be repeated with, until the clock moves.
enum class RoutineShapes : uint8_t { kNotThis, kThis, kAll };

struct Launch {
  const KernelInfo* kernel;
  Range range;
  uint64_t shape = 0;              // Equal for the same function, range, sizes and scalars.
  const Kernel* object = nullptr;  // Null in a command buffer, where the arguments are fixed.
  bool reaches_unlisted_pointers = false;
  bool gets_host_pointer = false;
  bool may_signal_host = false;  // Through atomics in memory that they share.
  Ref<LaunchRecord> record{};

  // With kernel checks.
  bool checks_itself = false;          // Each access is proved, or checked by a copy of the kernel.
  bool is_proved = false;              // Each is proved, and the original runs.
  bool has_exact_definedness = false;  // Its reads and writes are followed byte by byte.
  // Null or empty if they are not known. In a plan, the kernel checks keep them up to date as the shape changes.
  mutable std::shared_ptr<const Footprints> footprints{};
  std::shared_ptr<const void> kept{};  // By the kernel checks, for repeats and replays.
};

// How a command uses one memory object.
struct Access {
  enum class Use : uint8_t {
    kUnknown,  // It may read and write.
    kReads,
    kWrites,
    kGuessed,  // A kernel may use any allocation, and this is one.
    kMaps,
    kDiscards,  // A map that does not keep the bands that it takes in.
    kUnmaps,
    kMoves,
    kFrees,
  };

  static Access Of(Memory& memory, Use use = Use::kUnknown) {
    return {.memory = &memory, .use = use, .extent = memory.InRoot()};
  }

  bool TouchesContents() const { return use <= Use::kWrites; }
  bool MayWrite() const {
    return use == Use::kWrites || use == Use::kGuessed ||
           (use == Use::kUnknown && !(launch && (memory->flags & CL_MEM_READ_ONLY)));
  }
  // What the kernel's source says of the argument, or null.
  const Parameter* Declared() const { return launch ? launch->kernel->FindParameter(argument) : nullptr; }

  Memory* memory;                  // Kept by the call, or by the kernel or the command buffer that it names.
  const Launch* launch = nullptr;  // With `argument`, if a kernel gets the object.
  uint32_t argument = 0;
  uint32_t root = 0;  // Its place among the command's.
  Use use = Use::kUnknown;
  bool on_stand_in = false;
  Extent extent{};  // Within the root.
  // Within `memory`, for a transfer that names a box. An image counts as packed.
  std::shared_ptr<const Rows> box{};
};

using Accesses = absl::InlinedVector<Access, 6>;

// What a check does at the later stages of one command, if it has commands of its own to enqueue or something to keep.
// The stages come in this order. It is destroyed outside the Lock.
class CommandStep : public FromSlab {
 public:
  virtual ~CommandStep() = default;

  virtual void BeforeEnqueue() {}

  // Whether the later stages need the command's event, and whether CopyBack has anything to do.
  virtual bool NeedsEvent() const { return false; }
  virtual bool CopiesBack() const { return false; }

  // Passes the command to the driver, by calling `next`.
  virtual cl_int Enqueue(absl::FunctionRef<cl_int()> next) { return next(); }

  // Replaces `done` with the event after which the command's results are in the program's objects.
  virtual cl_int CopyBack(SharedEvent& /*done*/) { return CL_SUCCESS; }

  virtual void Accepted(Lock& /*lock*/) {}
  virtual void Refused(Lock& /*lock*/) {}

  // Only if it was accepted.
  virtual void AfterEnqueue(cl_event /*done*/) {}
};

// A command on its way to the driver. The handler of its call fills in the first group, and Submit the second.
struct Command {
  Command(Call& call, Queue* queue) : call(call), queue(queue) {}

  // Makes the command wait for one of clsan's own.
  void AlsoWaitFor(SharedEvent event);

  template <class Step, class... Args>
  Step& AddStep(Args&&... args) {
    static_assert(alignof(Step) <= FromSlab::kAlignment);
    return static_cast<Step&>(*steps.emplace_back(std::make_unique<Step>(std::forward<Args>(args)...)));
  }

  // It is raised only if the driver accepts the command.
  void AddFinding(Finding finding) {
    findings.push_back(std::move(finding));
    LimitPlan(0);
  }

  bool AnyLaunch(bool Launch::*has) const {
    return replayed ? std::any_of(replayed->begin(), replayed->end(), std::mem_fn(has)) : launch && launch->*has;
  }

  // What has been decided for this launch does not hold for a repeat from that time on, by CoarseMs.
  void LimitPlan(uint64_t ms) { plan_expires_ms = std::min(plan_expires_ms, ms); }

  Call& call;
  Queue* queue;  // Null if clsan never saw it made.
  WaitList wait_list;
  cl_event* event_out = nullptr;
  Fencing fencing;
  bool blocking = false;
  bool is_replay = false;
  bool waits_for_outside = false;  // For another API or process, which may take as long as it likes.
  std::vector<Ticket> other_dependencies;
  Launch* launch = nullptr;
  const std::deque<Launch>* replayed = nullptr;  // Those of a command buffer. `launch` is the first.
  Mapping* mapping = nullptr;                    // That it opens,
  const Mapping* unmapped = nullptr;             // or closes.
  size_t pattern_size = 0;                       // Of a fill.
  Accesses accesses;
  absl::InlinedVector<HostRegion, 2> host;

  absl::InlinedVector<Memory*, 6> roots;  // Of the accesses, each once.
  Position position;
  Ticket ticket;  // Once the driver has accepted it.

  // The checks' part.
  cl_kernel substitute = nullptr;                 // What the driver gets in place of the launch's kernel,
  const size_t* substitute_local_size = nullptr;  // and then in place of a local size that was left to it.
  ptrdiff_t destination_shift = 0;                // Moves the host memory that the driver writes to.
  SkipSet skips;                                  // Noted for it if it is accepted, and for each repeat.
  std::vector<Finding> findings;
  uint64_t plan_expires_ms = UINT64_MAX;
  absl::InlinedVector<std::unique_ptr<CommandStep>, 3> steps;

 private:
  std::vector<SharedEvent> own_events_;
  std::vector<cl_event> longer_wait_list_;
};

}  // namespace clsan
