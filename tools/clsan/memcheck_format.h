#pragma once

#include "report/report.h"

namespace clsan {

// What `ctest -T memcheck` counts when MEMORYCHECK_TYPE is CudaSanitizer, the one type that keeps our names for
// defects.
std::string FormatMemcheckLog(const Report& report);

}  // namespace clsan
