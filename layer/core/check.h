#pragma once

#include <absl/functional/function_ref.h>

#include <bit>
#include <optional>
#include <span>

#include "core/command.h"

namespace clsan {

struct Binaries;
struct Build;
struct HostFree;

// A launch on its way into a command buffer.
struct LaunchRecording {
  const Kernel& kernel;
  const Queue* queue;
  Launch& launch;   // The command buffer keeps it.
  bool may_change;  // The program has asked for a handle to update it by.
  // With this kernel; and with this local size, unless it is null.
  absl::FunctionRef<cl_int(cl_kernel, const size_t*)> record;
};

// What a call has tried to set.
struct RefusedArgument {
  const Kernel& kernel;
  cl_uint index;
  std::optional<size_t> size;  // Empty for an address.
  bool is_null;
};

// The one way in which the core speaks to a check. A check overrides what it needs, keeps its state in its own members
// and in `attached` of the records, and raises findings with recorder::Raise. It is made once, and never destroyed.
//
// A hook that takes the Lock must not call the driver, except through AfterUnlock. The others may, and can run on many
// threads at once.
class Check {
 public:
  virtual ~Check() = default;

  // Objects. An event that is released before anything else happens never gets here.

  virtual void Created(Lock& /*lock*/, Object& /*object*/) {}
  // The program has given up its last reference. Other objects may still hold it, and the program may take it back.
  virtual void Released(Lock& /*lock*/, Object& /*object*/) {}
  virtual void Revived(Lock& /*lock*/, Object& /*object*/) {}
  virtual void Died(Lock& /*lock*/, Object& /*object*/) {}
  // Just before `ignored` is set.
  virtual void Ignored(Lock& /*lock*/, Object& /*object*/) {}

  // Commands.

  // For each range that a call names; `memory` may be null. False refuses the call.
  virtual bool Admits(Call& /*call*/, const Memory* /*memory*/, const NamedRange& /*range*/) { return true; }
  // A launch has no position yet.
  virtual void Preparing(Command& /*command*/) {}
  // It has its position, and the driver has not seen it.
  virtual void Submitting(Lock& /*lock*/, Command& /*command*/) {}
  // The driver has accepted it, and it has its ticket.
  virtual void Submitted(Lock& /*lock*/, Command& /*command*/) {}
  // Its steps are done too.
  virtual void Enqueued(Command& /*command*/) {}
  // The driver has taken it into a command buffer. It has no position.
  virtual void Recorded(Lock& /*lock*/, Command& /*command*/) {}

  // A call that has enqueued or waited is about to return. It may be in a callback.
  virtual void Returning() {}

  // Errors of the driver's. A call that clsan has refused never gets here.

  virtual void Refused(Command& /*command*/, cl_int /*error*/) {}
  virtual void ArgumentRefused(Call& /*call*/, const RefusedArgument& /*argument*/, cl_int /*error*/) {}
  // The first time that it is accepted after that.
  virtual void ArgumentMended(Lock& /*lock*/, const Kernel& /*kernel*/, cl_uint /*index*/) {}
  // No kernel could be made from it. `kernel` is null if all were asked for.
  virtual void NotExecutable(Call& /*call*/, const Program& /*program*/, const char* /*kernel*/) {}
  // The program is learning that a command has failed; it is not yet marked as waited for. `call` is null in a
  // callback, and `event` unless it is known to be that command's.
  virtual void Failed(Lock& /*lock*/, Call* /*call*/, Context& /*context*/, const Event* /*event*/, cl_int /*error*/) {}

  // Repeated launches. If all checks find a plan routine, its launches skip the hooks for commands, and are only
  // counted. The two questions come under a ShardLock, so they must change nothing.

  // Asked again whenever anything may have changed.
  virtual bool IsRoutine(const Plan& /*plan*/) const { return false; }
  // Asked when the clock has moved, or the launch's range or scalars are new and the last answer does not cover them.
  virtual RoutineShapes WhichShapesAreRoutine(const Plan& /*plan*/, uint64_t /*now_ms*/) const {
    return RoutineShapes::kAll;
  }
  virtual void Repeated(Lock& /*lock*/, const Plan& /*plan*/) {}

  // Waits.

  // The program is about to wait for the queue, which may as well carry a check's own reads.
  virtual void BeforeWait(Queue& /*queue*/) {}
  // The call will block until these are open.
  virtual void Blocking(Lock& /*lock*/, Call& /*call*/, const VectorClock& /*gates*/) {}
  // The program has learnt that commands have ended. To hear of a particular one, use a WaitNotice.
  virtual void Completed(Lock& /*lock*/) {}
  // Or that all of a context's have.
  virtual void ContextDestroyed(Lock& /*lock*/, const Context& /*context*/) {}
  // Enqueue all that is left to check of this queue, or of all of them. At exit the driver may be half gone, so use
  // only reads there.
  virtual void FinishQueue(Queue& /*queue*/) {}
  virtual void FinishEverything() {}

  // The process.

  // The last call before the report. The driver may be gone.
  virtual void Exit(Lock& /*lock*/, std::vector<Finding>& /*findings*/) {}
  // The process is about to die of a signal. Nothing may be allocated but by operator new.
  virtual void Crashing(Lock& /*lock*/, std::vector<Finding>& /*findings*/) {}
  // In the child. What exists so far is the parent's.
  virtual void Forked(Lock& /*lock*/) {}

  // Maps and host memory.

  // Before the command of a map: may set its margins.
  virtual void PlanningMap(Lock& /*lock*/, Mapping& /*mapping*/) {}
  // It has its pointer. This comes again if the driver refuses the unmap.
  virtual void Mapped(Lock& /*lock*/, Mapping& /*mapping*/) {}
  // Before the command of its unmap.
  virtual void Unmapping(Lock& /*lock*/, Call& /*call*/, Mapping& /*mapping*/) {}
  // Of SVM or USM, by a call that does or does not wait for its commands.
  virtual void Freeing(Lock& /*lock*/, Call& /*call*/, Memory& /*memory*/, bool /*call_waits*/) {}
  // The program frees host memory that a check watches. True if this check has taken over the real free.
  virtual bool PutsOff(Call& /*call*/, const HostFree& /*free*/) { return false; }
  // From now on OpenCL may write host memory that no command names.
  virtual void HostWritesUnseen(Lock& /*lock*/) {}

  // For a check that has objects of its own in the driver.

  // Make the object with padding, or return null. `copy_name` is the extension's function that copies such memory, or
  // null for core SVM. `allocate` takes a size.
  virtual cl_mem CreateBuffer(const Ref<Memory>& /*memory*/, const void* /*contents*/) { return nullptr; }
  virtual void* Allocate(const Ref<Memory>& /*memory*/, size_t /*alignment*/, const char* /*copy_name*/,
                         absl::FunctionRef<void*(size_t)> /*allocate*/) {
    return nullptr;
  }
  // Release what is kept for reuse or for a later check.
  virtual void GiveBack(Context& /*context*/) {}
  // The program is about to ask for the context's reference count. Returns the objects that the check still has there.
  virtual size_t CountOwnObjects(Context& /*context*/) { return 0; }

  // Programs.

  // Before the driver's own call, whose callback may already launch kernels.
  virtual void Building(Call& /*call*/, Program& /*program*/, const Build& /*build*/) {}
  // The driver has returned. With a callback, it may yet fail.
  virtual void Built(Call& /*call*/, const Program& /*program*/, const Build& /*build*/, cl_int /*error*/) {}
  // The driver has not begun it.
  virtual void BuildRefused(Call& /*call*/, Program& /*program*/) {}
  virtual void SpirvGiven(Program& /*program*/, std::string_view /*module*/) {}
  virtual void Specialized(Program& /*program*/, cl_uint /*constant*/, std::string_view /*value*/) {}
  virtual void BinariesGiven(Program& /*program*/, const Binaries& /*binaries*/) {}
  virtual void BinariesTaken(const Program& /*program*/, const unsigned char* const* /*binaries*/) {}
  // A launch goes into a command buffer. If the check has called `record` itself, it returns the result.
  virtual std::optional<cl_int> Record(Call& /*call*/, const LaunchRecording& /*recording*/) { return std::nullopt; }

  // Only its place matters: it comes after every hook.
  virtual void EndOfHooks() {}
};

// Once, at the first call.
void SetChecks(std::span<Check* const> checks);

// Those that are on, and each hook's among them. Most checks have few hooks, and a call runs many.
inline constinit std::span<Check* const> enabled_checks;
inline constinit std::array<std::span<Check* const>, 64> checks_by_slot{};

// In the table of virtual functions. By the Itanium C++ ABI, a pointer to one starts with its offset there.
inline size_t SlotOf(auto hook) { return std::bit_cast<std::array<size_t, 2>>(hook)[0] / sizeof(void*); }

inline std::span<Check* const> Checks() { return enabled_checks; }
inline std::span<Check* const> ChecksWith(auto hook) { return checks_by_slot[SlotOf(hook)]; }

template <auto Hook>
void TellChecks(auto&&... arguments) {
  for (Check* check : ChecksWith(Hook)) (check->*Hook)(arguments...);
}

inline bool IsAdmitted(Call& call, const Memory* memory, const NamedRange& range) {
  const std::span<Check* const> checks = ChecksWith(&Check::Admits);
  return std::all_of(checks.begin(), checks.end(), [&](Check* check) { return check->Admits(call, memory, range); });
}

}  // namespace clsan
