#pragma once

#include <set>

#include "report/report.h"

namespace clsan {

// A finding of the baseline that is gone is fixed only if the run had the means to show it.
class Recheck {
 public:
  // The report's findings must have their novelty.
  Recheck(const Report& report, const Report& baseline);

  bool WouldHaveShown(const ReportedFinding& old) const;

 private:
  bool HasRun(const ReportedFinding& old) const;
  bool WasChecked(const Finding& old) const;
  bool IsHidden(const Finding& old) const;
  bool IsSeenAnotherWay(const Finding& old) const;

  const Report& report_;
  const Report& baseline_;
  std::set<std::string> tests_left_out_;
  std::set<std::string> programs_left_out_;
  bool skips_more_ = false;
};

}  // namespace clsan
