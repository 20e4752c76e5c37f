#pragma once

#include "report/report.h"

namespace clsan {

// Marks each finding as new or unchanged, and adds those of `baseline` that are gone.
void CompareWithBaseline(Report& report, const Report& baseline);

}  // namespace clsan
