#pragma once

#include "core/plan.h"

namespace clsan::guards {

// How closely a launch is looked at.
enum class Care { kRoutine, kNewShape, kFirstLaunch, kScanned, kEverything };

// An overrun that comes from a wrong size shows the first time that its shape is launched.
Care CareFor(Lock& lock, const Command& command);

// Whether CareFor would say kRoutine: for any known shape, and for the plan's latest or any other.
bool KnownShapesAreRoutine(const KernelInfo& kernel);
RoutineShapes ShapesNeedingNoCare(const Plan& plan, uint64_t now_ms);

// Takes it from the time that new shapes have.
bool SpendOnNewShape(Lock& lock, Budget::Duration cost);

}  // namespace clsan::guards
