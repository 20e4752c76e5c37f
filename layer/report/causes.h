#pragma once

#include "report/report.h"

namespace clsan {

// Findings have one cause if they differ only in their labels. Leaks also do if the same retain lacks its release, or
// if a library has made the objects of many callers in the same way. A cause is named by its first finding's second
// fingerprint.
void AssignCauses(Report& report);

// The retain that most likely lacks its release, or null.
const Site* BlamedRetain(const Finding& leak);

}  // namespace clsan
