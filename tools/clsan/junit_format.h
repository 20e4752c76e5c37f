#pragma once

#include "report/report.h"

namespace clsan {

// A case for each test that the program has labelled, and one for each finding outside those.
std::string FormatJunit(const Report& report);

}  // namespace clsan
