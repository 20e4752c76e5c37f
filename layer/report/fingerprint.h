#pragma once

#include "report/report.h"

namespace clsan {

struct Caller {
  std::string name;
  std::string scope;  // Empty if it has none, or was inlined and has lost it.
  std::string file;   // Without its folder. Python frames have no class.
  uint64_t line;      // Or else the offset.
};

// Innermost first, and a recursion once. The user's own where there are any: a library's change with its version.
std::vector<Caller> Callers(const Stack& stack);

// Whether the site is one of the launches that may have damaged a band. Which others are listed depends on timing.
bool IsSuspect(const Finding& finding, const Site& site);

// Names each finding in a way that survives a rebuild, other addresses, another checkout and shifted lines: a hash of
// its kind, its label and the functions of its sites, a colon, and its place in line order among findings with that
// hash. Dashboards keep these, so the way they are made must not change. Version 1 has four functions of each site,
// without their classes. Version 2 has all of them, with their classes and files.
void AssignFingerprints(Report& report);

}  // namespace clsan
