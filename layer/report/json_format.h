#pragma once

#include <string>

#include "report/report.h"

namespace clsan {

// Scripts read this. Keys may be added, but never renamed or removed.
std::string FormatJson(const Report& report);

}  // namespace clsan
