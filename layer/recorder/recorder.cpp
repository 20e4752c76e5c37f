#include "recorder/recorder.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <bit>
#include <csignal>
#include <cstdio>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "core/lock.h"
#include "options/settings.h"
#include "recorder/board_writer.h"
#include "recorder/live_view.h"
#include "recorder/recording_file.h"
#include "recorder/span_log.h"
#include "recorder/standard_error.h"
#include "recorder/unchecked.h"
#include "report/listing.h"
#include "report/optional_checks.h"
#include "report/report.h"
#include "report/text_format.h"
#include "stacks/stacks.h"
#include "support/immortal.h"
#include "support/mutexes.h"
#include "support/own_stack.h"
#include "support/text.h"

namespace clsan::recorder {
namespace {

// A stack that is spelled out takes 5 KB.
constexpr size_t kMostUnpackedStacks = 1000;

// Under the recorder's mutex.
SpanLog& Spans() { return Immortal<SpanLog>(); }

class Recorder {
 public:
  Recorder() {
    HeaderRecord header{CLSAN_VERSION, process_, CurrentSettings().ChecksKernels()};
    for (const OptionalCheck& check : kOptionalChecks)
      header.checks.emplace(check.name, check.is_on(CurrentSettings()));
    Write(header);
    Write(CurrentSettings().filter);
    WriteTests();
  }

  // Returns whether it is an error that has not been seen before and is not suppressed.
  bool Raise(Finding finding) {
    const uint64_t added = finding.count;
    if (finding.label.empty()) finding.label = Spans().Label();
    const uint32_t id = Add(std::move(finding));
    const Finding& merged = recording_.findings[id];
    Spans().AddFinding(id);
    live_view_.Show(id, merged);
    if (std::bit_width(merged.count) != std::bit_width(merged.count - added))
      file_.Append(FindingRecord{id, merged});  // Keeps a faulty loop's recording small.
    if (merged.count > added) return false;

    const Report report = ReportOn({merged});
    if (report.findings.empty()) return false;
    unsuppressed_.push_back(id);
    // Printed now, because the program may not live to its exit.
    const bool prints = !LauncherReports() || CurrentSettings().trap_on_error;
    if (prints && printed_.insert(Identity(report, report.findings[0])).second)
      Say(FormatFinding(report, report.findings[0], style_));
    return report.Count(Severity::kError) > 0;
  }

  void Suspect(Finding finding, uint64_t count) {
    if (!file_.Writing()) return;
    ForEachStack(finding, [&](StackId stack) { WriteRawStack(stack); });
    finding.count = count;
    file_.Append(FindingRecord{IdOf("suspected " + Identity(finding)), finding});
  }

  void Note(const Record& record) {
    if (const auto* site = std::get_if<SiteRecord>(&record)) WriteRawStack(site->stack);
    if (const auto* creation = std::get_if<CreationRecord>(&record)) {
      creation->failed ? WriteNamedStack(creation->stack) : WriteRawStack(creation->stack);
    }
    const auto* device = std::get_if<DeviceRecord>(&record);
    if (device && recording_.HasDevice(device->name)) return;
    Write(record);
  }

  uint64_t Preview(const std::vector<Finding>& findings) {
    const Report report = ReportOn(findings);
    uint64_t count = 0;
    for (const ReportedFinding& finding : report.findings) {
      Say(FormatFinding(report, finding, style_));
      count += finding.count;
    }
    return count;
  }

  Stack NamedStack(StackId id) {
    WriteNamedStack(id);
    return recording_.FindStack(id).value_or(Stack());
  }

  void WriteTests() {
    for (const TestRecord& test : Spans().TakeUnwritten()) {
      file_.Append(test);
      recording_.Apply(test);
    }
  }

  SpanVerdict Judge(const std::set<uint32_t>& ids) {
    std::vector<Finding> findings;
    findings.reserve(ids.size());
    for (const uint32_t id : ids) findings.push_back(recording_.findings[id]);
    const Report report = ReportOn(findings);
    TextStyle plain = style_;
    plain.color = false;
    return {report.Count(Severity::kError), FormatFindings(report, plain)};
  }

  uint64_t CountRaised(Kind kind) {
    uint64_t count = 0;
    for (const uint32_t id : unsuppressed_)
      count += recording_.findings[id].kind == kind ? recording_.findings[id].count : 0;
    return count;
  }

  bool Close(std::vector<Finding> last_findings, const Totals& totals) {
    closed_ = true;
    for (Finding& finding : last_findings) Add(std::move(finding));
    for (const Finding& growth : recording_.GrowthFindings()) WriteNamedStack(growth.sites[0].stack);
    for (const auto& [id, finding] : recording_.findings) file_.Append(FindingRecord{id, finding});
    for (const Unchecked& skip : Skips()) Write(skip);
    Write(EndRecord{totals});
    if (LauncherReports()) return false;

    const Report report = BuildReport({recording_}, symbolizer_);
    // Whether any process of the run has used OpenCL is known only to the launcher.
    const std::string gap = CurrentSettings().fail_on_unchecked ? report.MissingKernelChecks() : "";
    Say(Cat(FormatUnprinted(report), CurrentSettings().gen_suppressions ? FormatSuppressions(report) : "",
            FormatClosing(report, style_), FormatGap(report, gap, style_)));
    return report.Count(Severity::kError) > 0 || !gap.empty();
  }

  bool RecordDeath(const DeathRecord& death, const std::vector<Finding>& findings, const Totals& totals) {
    std::map<std::string, Finding> merged;
    for (const Finding& finding : findings) {
      if (const auto [known, is_new] = merged.try_emplace(Identity(finding), finding); !is_new)
        known->second.Absorb(finding);
    }
    for (const auto& [identity, finding] : merged) Suspect(finding, finding.count);
    for (const LaunchInFlight& launch : death.launches) WriteRawStack(launch.stack);
    for (const LiveObjects& live : death.live) WriteRawStack(live.stack);
    for (const auto& [id, finding] : recording_.findings) file_.AppendLater(FindingRecord{id, finding});
    for (const Unchecked& skip : Skips()) Write(skip);
    Write(ProgressRecord{totals});
    file_.Append(death);
    return !LauncherReports();
  }

  std::string FormatDeath(const DeathRecord& death, const std::vector<Finding>& findings, bool with_names) {
    Recording recording = recording_;
    recording.sites.clear();
    recording.death = death;
    const auto add_stack = [&](StackId id) {
      if (id != kNoStack && !recording.stacks.contains(id)) recording.stacks[id] = DescribeStack(id);
    };
    for (const LaunchInFlight& launch : death.launches) add_stack(launch.stack);
    for (const LiveObjects& live : death.live) add_stack(live.stack);
    for (auto id = static_cast<uint32_t>(finding_ids_.size()); const Finding& finding : findings)
      ForEachStack(recording.findings[++id] = finding, add_stack);
    for (auto& [id, stack] : recording.stacks) stack.symbolized = stack.symbolized || !with_names;
    const Report report = BuildReport({recording}, symbolizer_);
    return FormatUnprinted(report) + FormatClosing(report, style_);
  }

  bool Closed() const { return closed_; }

 private:
  std::string FormatUnprinted(Report report) const {
    std::string repeats;
    std::erase_if(report.findings, [&](const ReportedFinding& finding) {
      const bool was_printed = printed_.contains(Identity(report, finding));
      if (was_printed && finding.count > 1 && finding.kind != Kind::kLeak)
        repeats += FormatHeadline(report, finding, style_);
      return was_printed;
    });
    return repeats + FormatFindings(report, style_);
  }

  void Write(const Record& record) {
    // A sample or a death follows these.
    const bool can_wait = std::holds_alternative<SiteRecord>(record) || std::holds_alternative<ProgressRecord>(record);
    can_wait ? file_.AppendLater(record) : file_.Append(record);
    recording_.Apply(record);
    if (!closed_) live_view_.Show(record, recording_);
  }

  // A daemon can outlive the launcher, and then speaks for itself.
  bool LauncherReports() const { return file_.Writing() && access(CurrentSettings().run_folder.c_str(), F_OK) == 0; }

  Report ReportOn(const std::vector<Finding>& findings) {
    Recording some;
    some.header = recording_.header;
    some.filter = recording_.filter;
    for (const Finding& finding : findings) {
      some.findings.emplace(some.findings.size(), finding);
      ForEachStack(finding, [&](StackId stack) {
        WriteNamedStack(stack);
        if (stack != kNoStack) some.stacks[stack] = recording_.stacks[stack];
      });
    }
    return BuildReport({some}, symbolizer_);
  }

  uint32_t IdOf(std::string identity) {
    return finding_ids_.try_emplace(std::move(identity), finding_ids_.size() + 1).first->second;
  }

  uint32_t Add(Finding finding) {
    const uint32_t id = IdOf(Identity(finding));
    if (const auto known = recording_.findings.find(id); known != recording_.findings.end()) {
      known->second.Absorb(finding);
      return id;
    }
    ForEachStack(finding, [&](StackId stack) { WriteNamedStack(stack); });
    recording_.findings[id] = std::move(finding);
    return id;
  }

  // Naming frames takes milliseconds, so only the stacks of findings get their names here. A viewer names the rest.
  void WriteRawStack(StackId id) {
    if (id == kNoStack || !file_.Writing() || recording_.stacks.contains(id) || !raw_stacks_.insert(id).second) return;
    if (raw_stacks_.size() <= kMostUnpackedStacks) return file_.AppendLater(StackRecord{id, DescribeStack(id)});
    const PackedStack packed = PackStack(id);
    for (const uint32_t frame : packed.frames) {
      if (raw_frames_.insert(frame).second) file_.AppendLater(FrameRecord{frame, DescribeFrame(frame)});
    }
    file_.AppendLater(PackedStackRecord{id, packed.call, packed.frames});
  }

  void WriteNamedStack(StackId id) {
    if (id == kNoStack || recording_.stacks.contains(id)) return;
    Stack stack = DescribeStack(id);
    symbolizer_.Symbolize(stack);
    if (!stack.symbolized) NoteSkip(Skip::kNoSymbolizer);
    Write(StackRecord{id, std::move(stack)});
  }

  const Process process_ = ThisProcess();
  const TextStyle style_ = TextStyle::For(STDERR_FILENO, CurrentSettings());
  RecordingFile file_{process_};
  Recording recording_;
  LiveView live_view_;
  Symbolizer symbolizer_;
  std::unordered_map<std::string, uint32_t> finding_ids_;
  std::vector<uint32_t> unsuppressed_;
  std::unordered_set<StackId> raw_stacks_;
  std::unordered_set<uint32_t> raw_frames_;
  std::set<std::string> printed_;
  bool closed_ = false;
};

Recorder* current = nullptr;
constinit std::atomic<pid_t> current_process = 0;

// After the report, when other threads may still be running, it does nothing.
void WithRecorder(absl::FunctionRef<void(Recorder&)> action) {
  OnOwnStack([&] {
    const std::lock_guard lock(Mutex(MutexRank::kRecorder));
    if (!current) {
      current = new Recorder();
      current_process = getpid();
    }
    if (!current->Closed()) action(*current);
  });
}

// Zero after the report.
template <class Question>
auto AskRecorder(Question question) {
  std::invoke_result_t<Question, Recorder&> answer{};
  WithRecorder([&](Recorder& recorder) { answer = question(recorder); });
  return answer;
}

// dlopen takes the dynamic linker's lock, which a library's constructor holds while it calls OpenCL. So libdw is loaded
// before the recorder's mutex is taken.
void LoadSymbolizer() {
  OnOwnStack([] { Symbolizer::Available(); });
}

void StopIfAsked() {
  const Settings& settings = CurrentSettings();
  if (settings.trap_on_error) raise(SIGTRAP);
  if (!settings.halt_on_error) return;
  std::fflush(stdout);
  // Not exit, which would report all that the program has not yet had the chance to release.
  syscall(SYS_exit_group, static_cast<int>(settings.error_exitcode));
}

}  // namespace

void Open() {
  WithRecorder([](Recorder&) {});
}

void Raise(Finding finding) {
  if (GaveUp()) return;
  AfterUnlock([finding = std::move(finding)] {
    LoadSymbolizer();
    if (AskRecorder([&](Recorder& recorder) { return recorder.Raise(finding); })) StopIfAsked();
  });
}

void Suspect(Finding finding, bool still_holds) {
  AfterUnlock([=] { WithRecorder([&](Recorder& recorder) { recorder.Suspect(finding, still_holds ? 1 : 0); }); });
}

void Note(Record record) {
  AfterUnlock([record = std::move(record)] { WithRecorder([&](Recorder& recorder) { recorder.Note(record); }); });
}

uint64_t Preview(const std::vector<Finding>& findings) {
  LoadSymbolizer();
  return AskRecorder([&](Recorder& recorder) { return recorder.Preview(findings); });
}

Stack NamedStack(StackId id) {
  LoadSymbolizer();
  return AskRecorder([&](Recorder& recorder) { return recorder.NamedStack(id); });
}

uint64_t CountRaised(Kind kind) {
  return AskRecorder([&](Recorder& recorder) { return recorder.CountRaised(kind); });
}

void EnterSpan(const std::string& label, bool is_test) {
  {
    const std::lock_guard lock(Mutex(MutexRank::kRecorder));
    Spans().Enter(label, is_test);
  }
  if (IsOpenInThisProcess()) WithRecorder([](Recorder& recorder) { recorder.WriteTests(); });
}

SpanVerdict LeaveSpan() {
  std::set<uint32_t> findings;
  {
    const std::lock_guard lock(Mutex(MutexRank::kRecorder));
    findings = Spans().Leave();
  }
  if (!IsOpenInThisProcess()) return {};
  return AskRecorder([&](Recorder& recorder) {
    recorder.WriteTests();
    return recorder.Judge(findings);
  });
}

bool Close(std::vector<Finding> last_findings, const Totals& totals) {
  if (GaveUp()) last_findings.clear();
  if (!current && last_findings.empty() && totals.objects == 0) return false;
  if (!last_findings.empty()) LoadSymbolizer();
  return AskRecorder([&](Recorder& recorder) { return recorder.Close(std::move(last_findings), totals); });
}

std::string RecordDeath(const DeathRecord& death, const std::vector<Finding>& findings, const Totals& totals) {
  return AskRecorder([&](Recorder& recorder) {
    return recorder.RecordDeath(death, findings, totals) ? recorder.FormatDeath(death, findings, /*with_names=*/false)
                                                         : "";
  });
}

void PrintDeath(const DeathRecord& death, const std::vector<Finding>& findings) {
  LoadSymbolizer();
  WithRecorder([&](Recorder& recorder) { Say(recorder.FormatDeath(death, findings, /*with_names=*/true)); });
}

bool IsOpenInThisProcess() { return current_process == getpid(); }

void ForgetParent() {
  current = nullptr;
  ForgetSkips();
  Spans().ForgetParent();
  board::ForgetParent();
}

}  // namespace clsan::recorder
