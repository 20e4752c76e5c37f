#pragma once

#include "report/report.h"

namespace clsan {

// The usual cause, where the facts of the finding support one. Else empty.
std::string Hint(const Finding& finding);

// Which option to try next.
std::string HintAfterCrash(bool had_launches_in_flight, bool had_kernel_checks);

}  // namespace clsan
