#pragma once

#include "report/report.h"

namespace clsan {

// The usual cause, where the facts of the finding support one. Else empty.
std::string Hint(const Finding& finding);

}  // namespace clsan
