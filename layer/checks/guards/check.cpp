// Writes outside an object, seen in the bands round it.

#include "checks/enable.h"
#include "checks/guards/allocation.h"
#include "checks/guards/guard_step.h"
#include "checks/guards/schedule.h"
#include "core/ledger/ledger.h"

namespace clsan::guards {
namespace {

// Null unless it is a buffer, SVM or USM.
Memory* AsCounted(Object& object) {
  Memory* memory = As<Memory>(&object);
  return memory && (memory->type == ObjectType::kBuffer || memory->IsPointer()) ? memory : nullptr;
}

class Guards : public Check {
 public:
  cl_mem CreateBuffer(const Ref<Memory>& memory, const void* contents) override {
    return CreatePaddedBuffer(memory, contents);
  }

  void* Allocate(const Ref<Memory>& memory, size_t alignment, const char* copy_name,
                 absl::FunctionRef<void*(size_t)> allocate) override {
    return AllocatePadded(memory, alignment, copy_name, allocate);
  }

  void Created(Lock& lock, Object& object) override {
    const Memory* memory = AsCounted(object);
    if (!memory) return;
    CountBuffer(lock, *memory);
    const uintptr_t host = memory->storage->host_pointer;
    // Kernels that get the buffer would reach its bands unseen.
    if (const Ref<Memory> svm = host ? FindAllocation(lock, reinterpret_cast<void*>(host)) : nullptr) {
      CountAsUnderBuffer(lock, *svm);
      Retire(lock, *svm);
    }
  }

  void Died(Lock& lock, Object& object) override {
    if (Memory* memory = As<Memory>(&object); memory && memory->context && !memory->IsView()) Retire(lock, *memory);
  }

  void Submitting(Lock& lock, Command& command) override {
    if (command.launch || NeedsGuardStep(lock, command)) command.AddStep<GuardStep>(lock, command);
  }

  bool IsRoutine(const Plan& plan) const override {
    const auto needs_nothing = [&](const Memory* root) {
      const Fence* fence = root->usage->fence.get();
      const Guard* guard = FindGuard(*root);
      return (!fence || fence->follows.timeline == plan.queue->timeline) &&
             (plan.launch.is_proved || !root->padding || (guard && !guard->NeedsArmingOn(plan.queue->device)));
    };
    return (plan.launch.is_proved || KnownShapesAreRoutine(*plan.launch.kernel)) &&
           std::all_of(plan.roots.begin(), plan.roots.end(), needs_nothing);
  }

  RoutineShapes WhichShapesAreRoutine(const Plan& plan, uint64_t now_ms) const override {
    return plan.launch.is_proved ? RoutineShapes::kAll : ShapesNeedingNoCare(plan, now_ms);
  }

  void Repeated(Lock& lock, const Plan& plan) override {
    if (plan.launch.is_proved) return;
    const Launches launches{*plan.launch.kernel, plan.site,         plan.widest,
                            plan.repeats,        plan.range_varies, plan.repeats == 1 ? plan.Record().get() : nullptr};
    for (const Access& access : plan.accesses) {
      const Ref<Guard>& guard = GuardOf(lock, *access.memory->root);
      if (!guard) continue;
      AddSuspects(lock, guard, *plan.queue, launches, access.argument);
      guard->suspects.all_scanned = false;
    }
  }

  void BeforeWait(Queue& queue) override { CheckBatch(queue); }

  void FinishQueue(Queue& queue) override {
    Lock lock;
    SweepAll(lock, queue);
  }

  void FinishEverything() override { SweepEverything(); }
  void Exit(Lock& lock, std::vector<Finding>& /*findings*/) override { NoteUnfinished(lock); }
  void GiveBack(Context& context) override { Settle(context); }

  size_t CountOwnObjects(Context& context) override {
    ContextGuards* guards = FindGuards(&context);
    if (!guards) return 0;
    const Lock lock;
    guards->scan_kernel.reset();
    return guards->parents * (context.profile.parent_window ? 2 : 1);
  }
};

// The report must still say what has gone without bands.
class NoGuards : public Check {
 public:
  void Created(Lock& lock, Object& object) override {
    if (!AsCounted(object)) return;
    ++ledger::RunTotals(lock).buffers;
    NoteSkip(Skip::kGuardsOff);
  }

  bool IsRoutine(const Plan& /*plan*/) const override { return true; }
};

}  // namespace

std::unique_ptr<Check> MakeCheck(const Settings& settings) {
  if (settings.check == "off") return std::make_unique<NoGuards>();
  return std::make_unique<Guards>();
}

}  // namespace clsan::guards
