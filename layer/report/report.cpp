#include "report/report.h"

#include <algorithm>
#include <tuple>
#include <unordered_map>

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

// Errors first, and corruption ahead of leaks, which it may have caused; then by bytes held and by count.
auto Rank(const Finding& finding) {
  return std::tuple(Info(finding.kind).severity, finding.kind == Kind::kLeak, ~finding.bytes, ~finding.count);
}

class Builder {
 public:
  explicit Builder(Symbolizer& symbolizer) : symbolizer_(symbolizer) {}

  void Add(const Recording& recording) {
    const size_t process = report_.processes.size();
    report_.processes.push_back(
        {recording.header.process, recording.devices, recording.end.has_value(), recording.cut_off});
    adopted_.clear();
    for (const auto& [id, recorded] : recording.findings) {
      Finding finding = recorded;
      ForEachStack(finding, [&](StackId& stack) { stack = Adopt(recording, stack); });
      AddFinding(std::move(finding), process);
    }
    for (const auto& [subject, count] : recording.unchecked) unchecked_[subject] += count;
    if (recording.end) {
      const Totals& totals = recording.end->totals;
      report_.totals.objects += totals.objects;
      report_.totals.buffers += totals.buffers;
      report_.totals.guarded_buffers += totals.guarded_buffers;
      report_.totals.launches += totals.launches;
    }
  }

  Report Finish() {
    std::stable_sort(report_.findings.begin(), report_.findings.end(),
                     [](const Finding& a, const Finding& b) { return Rank(a) < Rank(b); });
    for (const auto& [subject, count] : unchecked_) report_.unchecked.push_back({subject.first, subject.second, count});
    return std::move(report_);
  }

 private:
  // From the recording's table of stacks to the report's.
  StackId Adopt(const Recording& recording, StackId id) {
    const auto recorded = recording.stacks.find(id);
    if (recorded == recording.stacks.end()) return kNoStack;
    StackId& adopted = adopted_[id];
    if (adopted != kNoStack) return adopted;
    Stack stack = recorded->second;
    symbolizer_.Symbolize(stack);
    const auto [known, is_new] = stack_ids_.try_emplace(Identity(stack), report_.stacks.size());
    if (is_new) report_.stacks.push_back(std::move(stack));
    return adopted = known->second;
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
  Report report_;
  std::unordered_map<StackId, StackId> adopted_;
  std::unordered_map<std::string, StackId> stack_ids_;
  std::unordered_map<std::string, size_t> finding_indices_;
  std::map<std::pair<std::string, std::string>, uint64_t> unchecked_;
};

}  // namespace

size_t Report::Count(Severity severity) const {
  return static_cast<size_t>(std::count_if(findings.begin(), findings.end(), [&](const Finding& finding) {
    return Info(finding.kind).severity == severity;
  }));
}

Report BuildReport(const std::vector<Recording>& recordings, Symbolizer& symbolizer) {
  Builder builder(symbolizer);
  for (const Recording& recording : recordings) builder.Add(recording);
  return builder.Finish();
}

}  // namespace clsan
