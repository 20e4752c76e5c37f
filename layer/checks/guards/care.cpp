#include "checks/guards/care.h"

#include <unordered_set>

#include "checks/guards/command_chain.h"
#include "checks/guards/verdict.h"
#include "core/readbacks.h"
#include "options/settings.h"
#include "support/immortal.h"

namespace clsan::guards {
namespace {

using namespace std::chrono_literals;

struct Shapes {
  uint64_t& PlaceOf(uint64_t shape) { return seen[shape % seen.size()]; }

  bool check_all = SamplesEverything();
  bool is_synchronous = CurrentSettings().synchronous;
  Budget budget{5ms, 0.01};
  std::unordered_set<uint64_t> kernels_seen;
  std::array<uint64_t, 1 << 12> seen{};
};

// Before the launch too, to clear earlier ones.
Budget::Duration CostOfChecking(std::span<Memory* const> roots) {
  Budget::Duration cost{};
  for (const Memory* root : roots)
    cost += root->padding ? 2 * InspectionCost(root->padding->layout) : Budget::Duration();
  return cost;
}

}  // namespace

Care CareFor(Lock& /*lock*/, const Command& command) {
  Shapes& shapes = Immortal<Shapes>();
  const Launch& launch = *command.launch;
  if (command.position.gated || ReadbacksBackedUp()) return Care::kRoutine;
  if (shapes.is_synchronous || IsWatched(*launch.kernel)) return Care::kEverything;
  const Care usual = shapes.check_all ? Care::kScanned : Care::kRoutine;
  if (shapes.PlaceOf(launch.shape) == launch.shape) return usual;
  // Next to compiling a kernel, checking it once costs nothing.
  const bool first = shapes.kernels_seen.insert(launch.kernel->identity).second;
  if (!first && !shapes.budget.Spend(CostOfChecking(command.roots))) return usual;
  shapes.PlaceOf(launch.shape) = launch.shape;
  return shapes.check_all ? Care::kEverything : first ? Care::kFirstLaunch : Care::kNewShape;
}

bool KnownShapesAreRoutine(const KernelInfo& kernel) {
  const Shapes& shapes = Immortal<Shapes>();
  return !shapes.check_all && !IsWatched(kernel) && shapes.kernels_seen.contains(kernel.identity);
}

RoutineShapes ShapesNeedingNoCare(const Plan& plan, uint64_t now_ms) {
  Shapes& shapes = Immortal<Shapes>();
  if (shapes.PlaceOf(plan.launch.shape) == plan.launch.shape) return RoutineShapes::kThis;
  return shapes.budget.CouldSpend(CostOfChecking(plan.roots), now_ms) ? RoutineShapes::kNotThis : RoutineShapes::kAll;
}

bool SpendOnNewShape(Lock& /*lock*/, Budget::Duration cost) { return Immortal<Shapes>().budget.Spend(cost); }

}  // namespace clsan::guards
