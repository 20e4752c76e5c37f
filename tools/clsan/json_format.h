#pragma once

#include <string>

#include <nlohmann/json_fwd.hpp>
#include "report/report.h"

namespace clsan {

// With stacks as ids.
nlohmann::json ReportJson(const Report& report);

// Scripts read this. Keys may be added, but never renamed or removed.
std::string FormatJson(const Report& report);

}  // namespace clsan
