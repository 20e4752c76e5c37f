#pragma once

#include "report/report.h"

namespace clsan {

// SARIF 2.1.0. Paths under `source_root` are relative to it.
std::string FormatSarif(const Report& report, const std::string& source_root);

}  // namespace clsan
