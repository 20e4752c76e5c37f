#pragma once

#include "report/report.h"

namespace clsan {

// Names each finding in a way that survives a rebuild, other addresses, another checkout and shifted lines: a hash of
// its kind and the functions of its sites, a colon, and its place in line order among findings with that hash.
// Dashboards keep these, so the way they are made must not change.
void AssignFingerprints(Report& report);

}  // namespace clsan
