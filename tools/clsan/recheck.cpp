#include "recheck.h"

#include <absl/algorithm/container.h>

namespace clsan {
namespace {

// These are found from the calls alone, which nothing samples or skips.
bool IsFromTheLedger(Kind kind) {
  return kind == Kind::kLeak || kind == Kind::kGrowth || kind == Kind::kOverRelease || kind == Kind::kUseAfterRelease ||
         kind == Kind::kInvalidHandle || kind == Kind::kOutOfBoundsTransfer || kind == Kind::kInvalidCall;
}

}  // namespace

Recheck::Recheck(const Report& report, const Report& baseline) : report_(report), baseline_(baseline) {
  for (const ReportedTest& test : baseline.tests) tests_left_out_.insert(test.label);
  for (const ReportedTest& test : report.tests) tests_left_out_.erase(test.label);

  for (const ReportedProcess& one : baseline.processes) programs_left_out_.insert(one.process.ProgramName());
  size_t shared = 0;
  for (const ReportedProcess& one : report.processes) shared += programs_left_out_.erase(one.process.ProgramName());
  if (shared == 0) programs_left_out_.clear();  // They have been renamed.

  std::set<std::string_view> reasons;
  for (const Unchecked& skip : baseline.unchecked) reasons.insert(skip.reason);
  skips_more_ = absl::c_any_of(report.unchecked, [&](const Unchecked& skip) { return !reasons.contains(skip.reason); });
}

bool Recheck::WouldHaveShown(const ReportedFinding& old) const {
  return HasRun(old) && WasChecked(old) && !IsHidden(old) && !IsSeenAnotherWay(old);
}

bool Recheck::HasRun(const ReportedFinding& old) const {
  const auto is_left_out = [&](size_t index) {
    return programs_left_out_.contains(baseline_.processes[index].process.ProgramName());
  };
  return report_.Complete() && report_.totals.objects != 0 && !tests_left_out_.contains(old.label) &&
         absl::c_none_of(old.processes, is_left_out);
}

bool Recheck::WasChecked(const Finding& old) const {
  const auto needs = [&](const CheckOff& off) { return off.is_certain && off.check->is_needed_for(old); };
  return absl::c_none_of(report_.checks_off, needs) && (IsFromTheLedger(old.kind) || !skips_more_) &&
         (old.accesses.empty() || report_.unchecked_launches <= baseline_.unchecked_launches);
}

bool Recheck::IsHidden(const Finding& old) const {
  return absl::c_any_of(report_.suppressed, [&](const SuppressionHits& hits) {
    return hits.source ? hits.source->Matches(old, baseline_.stacks) : old.kind == Kind::kLeak;
  });
}

// Kernel checks stop what a band would have shown, and report it in their own way.
bool Recheck::IsSeenAnotherWay(const Finding& old) const {
  return old.accesses.empty() && absl::c_any_of(report_.findings, [&](const ReportedFinding& now) {
           return now.novelty == Novelty::kNew && now.kind == old.kind && !now.accesses.empty() &&
                  absl::c_find_first_of(now.kernels, old.kernels) != now.kernels.end();
         });
}

}  // namespace clsan
