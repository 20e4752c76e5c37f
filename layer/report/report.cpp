#include "report/report.h"

#include <algorithm>
#include <set>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "report/blame.h"
#include "report/causes.h"
#include "report/fingerprint.h"
#include "report/hints.h"
#include "report/process_names.h"
#include "support/files.h"
#include "support/text.h"

namespace clsan {
namespace {

std::string Identity(const Stack& stack) {
  std::string identity = stack.call;
  for (const Frame& frame : stack.frames) {
    identity += frame.line != 0 ? Cat("|", frame.function, "|", frame.file, ":", frame.line)
                                : Cat("|", BaseName(frame.module), "+", frame.module.empty() ? 0 : frame.offset);
  }
  return identity;
}

// GoogleTest starts the program anew for one statement, which is meant to end it with all still alive.
bool IsDeathTest(const Recording& recording) {
  return recording.header.process.command.find(" --gtest_internal_run_death_test=") != std::string::npos;
}

// An older recording does not say, but may show it.
std::optional<bool> WasOn(const OptionalCheck& check, const Recording& recording, bool kernel_checks) {
  const auto stated = recording.header.checks.find(std::string(check.name));
  if (stated != recording.header.checks.end()) return stated->second;
  if (check.name == "guards")
    return std::none_of(recording.unchecked.begin(), recording.unchecked.end(),
                        [](const auto& entry) { return entry.second.reason == "check=off"; });
  if (check.name == "kernels" || (check.needs_launches && !kernel_checks)) return kernel_checks;
  const bool has_found = std::any_of(recording.findings.begin(), recording.findings.end(),
                                     [&](const auto& entry) { return check.is_needed_for(entry.second); });
  return has_found ? std::optional(true) : std::nullopt;
}

class Builder {
 public:
  Builder(Symbolizer& symbolizer, const ViewFilter& filter) : symbolizer_(symbolizer), filter_(filter) {}

  void Add(const Recording& recording) {
    const size_t process = report_.processes.size();
    report_.processes.push_back(
        {recording.header.process, {}, recording.end || IsDeathTest(recording), recording.cut_off});
    adopted_.clear();
    ReportedProcess& reported = report_.processes.back();
    for (const DeviceRecord& device : recording.devices) reported.devices.push_back(device.name);
    for (const CreationRecord& creation : recording.creations) {
      if (creation.failed) reported.failed_on_purpose = Adopt(recording, creation.stack);
    }
    if (!reported.complete) AddEnding(recording, reported);
    for (const auto& [id, test] : recording.tests) report_.tests.push_back({test, process});
    warn_made_once_ = warn_made_once_ || recording.filter.warn_made_once;
    std::vector<Finding> findings = FindingsOf(recording);
    std::unordered_map<std::string, uint64_t> counts;
    for (const Finding& finding : findings) counts[IdentityWithoutLabel(finding)] += finding.count;
    for (Finding& finding : findings) {
      if (Hide(finding, counts[IdentityWithoutLabel(finding)], recording.filter)) continue;
      if (reported.failed_on_purpose != kNoStack)
        finding.history.push_back({"followed the failure injected", reported.failed_on_purpose});
      AddFinding(std::move(finding), process);
    }
    if (filter_.with_sites) {
      auto& adopted = report_.site_stacks.emplace_back();
      for (const auto& [stack, site] : recording.sites) adopted[stack] = Adopt(recording, stack);
    }
    // Older recordings do not say whether kernel checks were asked for.
    bool kernel_checks =
        recording.header.kernel_checks || (recording.end && recording.end->totals.checked_launches != 0);
    for (const auto& [subject, skip] : recording.unchecked) {
      if (const auto [known, is_new] = unchecked_.try_emplace(subject, skip); !is_new)
        known->second.count += skip.count;
      kernel_checks = kernel_checks || skip.what.starts_with(kWithoutKernelChecks);
    }
    report_.kernel_checks = report_.kernel_checks || kernel_checks;
    AddChecksOff(recording, kernel_checks);
    reported.totals = recording.totals;
    reported.last_sample_ms = recording.now.ms;
    const Totals totals = recording.totals.value_or(Totals());
    report_.totals.Add(totals);
    if (recording.end && kernel_checks)
      report_.unchecked_launches += totals.launches - std::min(totals.launches, totals.checked_launches);
  }

  Report Finish() {
    for (ReportedFinding& finding : report_.findings) {
      finding.is_excused = finding.made_once && warn_made_once_;
      if (finding.kind == Kind::kLeak) BlameUnmatchedReference(finding, report_.stacks);
    }
    std::stable_sort(report_.findings.begin(), report_.findings.end(), RanksAbove);
    for (const auto& [subject, skip] : unchecked_) report_.unchecked.push_back(skip);
    for (const auto& [check, off] : checks_off_) {
      if (off.processes != 0) report_.checks_off.push_back(off);
    }
    NameProcesses(report_.processes);
    AssignFingerprints(report_);
    AssignCauses(report_);
    return std::move(report_);
  }

 private:
  // From the recording's table of stacks to the report's.
  StackId Adopt(const Recording& recording, StackId id) {
    StackId& adopted = adopted_[id];
    if (adopted != kNoStack) return adopted;
    std::optional<Stack> recorded = recording.FindStack(id);
    if (!recorded) return kNoStack;
    Stack& stack = *recorded;
    // Older recordings have this false frame of Python 3.13's, and must still serve as baselines.
    std::erase_if(stack.frames, [](const Frame& frame) { return frame.file == "__init__" && frame.line == 0; });
    // Without a build id, only its date tells that a module has been rebuilt.
    const auto may_have_changed = [&](const Frame& frame) {
      return frame.build_id.empty() && ModifiedMs(frame.module) > recording.header.process.started_ms;
    };
    if (!stack.symbolized && std::none_of(stack.frames.begin(), stack.frames.end(), may_have_changed))
      symbolizer_.Symbolize(stack);
    const auto [known, is_new] = stack_ids_.try_emplace(Identity(stack), report_.stacks.size());
    if (is_new) report_.stacks.push_back(std::move(stack));
    return adopted = known->second;
  }

  // Merged within the process first, because the filters go by its counts.
  std::vector<Finding> FindingsOf(const Recording& recording) {
    std::vector<Finding> findings;
    std::unordered_map<std::string, size_t> indices;
    std::set<StackId> leaking;
    const auto add = [&](Finding finding) {
      ForEachStack(finding, [&](StackId& stack) { stack = Adopt(recording, stack); });
      if (finding.kind == Kind::kLeak && !finding.sites.empty()) leaking.insert(finding.sites[0].stack);
      if (finding.kind == Kind::kGrowth && !finding.sites.empty() && leaking.contains(finding.sites[0].stack)) return;
      const auto [known, is_new] = indices.try_emplace(Identity(finding), findings.size());
      if (is_new) return findings.push_back(std::move(finding));
      findings[known->second].Absorb(finding);
      findings[known->second].made_once = false;  // The compiler has unrolled a loop.
    };
    for (const auto& [id, finding] : recording.findings) {
      const bool is_left_by_death = finding.kind == Kind::kLeak && IsDeathTest(recording);
      if (finding.count > 0 && !is_left_by_death) add(finding);
    }
    for (Finding& finding : recording.GrowthFindings()) add(std::move(finding));
    return findings;
  }

  void AddChecksOff(const Recording& recording, bool kernel_checks) {
    for (const OptionalCheck& check : kOptionalChecks) {
      if (check.needs_launches && recording.end && recording.end->totals.launches == 0) continue;
      const std::optional<bool> was_on = WasOn(check, recording, kernel_checks);
      CheckOff& off = checks_off_.try_emplace(&check, CheckOff{&check}).first->second;
      if (was_on.value_or(false)) {
        off.is_everywhere = false;
      } else {
        ++off.processes;
        off.is_certain = off.is_certain || was_on.has_value();
      }
    }
  }

  void AddEnding(const Recording& recording, ReportedProcess& process) {
    process.death = recording.death;
    if (recording.snapshot) process.snapshot_ms = recording.snapshot->taken_ms;
    if (process.death && process.death->is_seen_inside) {
      process.live = std::exchange(process.death->live, {});
      for (LaunchInFlight& launch : process.death->launches) launch.stack = Adopt(recording, launch.stack);
      process.next_step = HintAfterCrash(!process.death->launches.empty(), recording.header.kernel_checks);
    } else {
      for (const auto& [stack, site] : recording.sites) {
        if (site.count > 0) process.live.push_back({site.object, stack, site.count, site.bytes});
      }
      SortLargestFirst(process.live);
    }
    for (LiveObjects& live : process.live) live.stack = Adopt(recording, live.stack);
  }

  // Counts the finding under the first rule that hides it. `site_count` is its count under all labels.
  bool Hide(const Finding& finding, uint64_t site_count, const FilterRecord& recorded) {
    const auto count_under = [&](const std::string& rule, const std::optional<Suppression>& source) {
      const auto [known, is_new] = hit_indices_.try_emplace(rule, report_.suppressed.size());
      if (is_new) report_.suppressed.push_back({.rule = rule, .builtin = source && source->builtin, .source = source});
      SuppressionHits& hits = report_.suppressed[known->second];
      ++hits.findings;
      hits.count += finding.count;
      hits.bytes += finding.bytes;
      return true;
    };
    for (const auto* rules : {&filter_.suppressions, &recorded.suppressions}) {
      for (const Suppression& rule : *rules) {
        if (rule.kind == kLeakOnce && site_count > 1) continue;
        if ((filter_.default_suppressions || !rule.builtin) && rule.Matches(finding, report_.stacks))
          return count_under(rule.Text(), rule);
      }
    }
    const uint64_t least = std::max(filter_.min_leak_count, recorded.min_leak_count);
    return finding.kind == Kind::kLeak && site_count < least &&
           count_under(Cat("min_leak_count=", least), std::nullopt);
  }

  void AddFinding(Finding finding, size_t process) {
    const auto [known, is_new] = finding_indices_.try_emplace(Identity(finding), report_.findings.size());
    if (is_new) {
      report_.findings.push_back({std::move(finding), {process}});
      return;
    }
    ReportedFinding& merged = report_.findings[known->second];
    merged.Absorb(finding);
    if (merged.processes.back() != process) merged.processes.push_back(process);
  }

  Symbolizer& symbolizer_;
  const ViewFilter& filter_;
  bool warn_made_once_ = filter_.warn_made_once;
  Report report_;
  std::unordered_map<std::string, size_t> hit_indices_;
  std::unordered_map<StackId, StackId> adopted_;
  std::unordered_map<std::string, StackId> stack_ids_;
  std::unordered_map<std::string, size_t> finding_indices_;
  std::map<std::pair<std::string, std::string>, Unchecked> unchecked_;
  std::map<const OptionalCheck*, CheckOff> checks_off_;
};

}  // namespace

bool RanksAbove(const ReportedFinding& a, const ReportedFinding& b) {
  const auto rank = [](const ReportedFinding& one) {
    return std::tuple(one.Level(), one.kind == Kind::kLeak, IsSmallAndMadeOnce(one), ~one.bytes, ~one.count);
  };
  return rank(a) < rank(b);
}

size_t Report::Count(Severity severity) const {
  return static_cast<size_t>(std::count_if(
      findings.begin(), findings.end(), [&](const ReportedFinding& finding) { return finding.Level() == severity; }));
}

bool Report::Complete() const {
  return std::all_of(processes.begin(), processes.end(),
                     [](const ReportedProcess& process) { return process.complete; });
}

bool Report::HasTotals() const {
  return std::any_of(processes.begin(), processes.end(), [](const ReportedProcess& process) { return process.totals; });
}

bool Report::Fails() const {
  return std::any_of(findings.begin(), findings.end(), [](const ReportedFinding& finding) { return finding.Fails(); });
}

std::string Report::MissingKernelChecks() const {
  if (unchecked_launches != 0) return Cat(Counted(unchecked_launches, "launch"), " went without kernel checks");
  return kernel_checks && !Complete() ? "a process ended before the kernel checks of its last launches were read" : "";
}

std::string Report::Gap() const {
  if (processes.empty()) return "no OpenCL call was intercepted";
  if (Complete() && totals.objects == 0) return "the program made no OpenCL object, so nothing was checked";
  return MissingKernelChecks();
}

uint64_t Report::CountSuppressed() const {
  uint64_t count = 0;
  for (const SuppressionHits& hits : suppressed) count += hits.findings;
  return count;
}

std::string Identity(const Report& report, const Finding& finding) {
  std::string identity = Cat(Info(finding.kind).name, "|", finding.object, "|",
                             finding.kind == Kind::kLeak ? "" : Join(finding.kernels, ","));
  if (finding.kind == Kind::kInvalidCall) identity += Cat("|", Join(finding.names, ","));
  for (const Site& site : finding.sites) identity += Cat("\n", Identity(report.stacks[site.stack]));
  return Cat(identity, "\n", finding.label);
}

Report BuildReport(const std::vector<Recording>& recordings, Symbolizer& symbolizer, const ViewFilter& filter) {
  Builder builder(symbolizer, filter);
  for (const Recording& recording : recordings) builder.Add(recording);
  return builder.Finish();
}

}  // namespace clsan
