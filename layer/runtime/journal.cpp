#include "runtime/journal.h"

#include <unistd.h>

#include <bit>
#include <set>
#include <unordered_map>

#include "report/report.h"
#include "report/text_format.h"
#include "runtime/lock.h"
#include "runtime/recording_file.h"
#include "runtime/settings.h"
#include "runtime/unchecked.h"
#include "stacks/stacks.h"
#include "support/mutexes.h"

namespace clsan::journal {
namespace {

class Journal {
 public:
  Journal() { Write(HeaderRecord{CLSAN_VERSION, process_}); }

  void Raise(Finding finding) {
    const uint32_t id = Add(std::move(finding));
    const Finding& merged = recording_.findings[id];
    if (std::has_single_bit(merged.count)) Write(FindingRecord{id, merged});  // Keeps a faulty loop's recording small.
    if (merged.count > 1 || LauncherReports()) return;

    // Printed now, because the program may not live to its exit.
    Recording single;
    single.header = recording_.header;
    single.findings[id] = merged;
    ForEachStack(merged, [&](StackId stack) { single.stacks[stack] = recording_.stacks[stack]; });
    const Report report = BuildReport({single}, symbolizer_);
    for (const ReportedFinding& reported : report.findings) {
      if (printed_.insert(Key(report, reported)).second) Say(FormatFinding(report, reported, style_));
    }
  }

  bool Close(std::vector<Finding> last_findings, const Totals& totals) {
    for (Finding& finding : last_findings) Add(std::move(finding));
    for (const auto& [id, finding] : recording_.findings) file_.Append(FindingRecord{id, finding});
    for (const Unchecked& skip : Skips()) Write(skip);
    Write(EndRecord{totals});
    closed_ = true;
    if (LauncherReports()) return false;

    const Report report = BuildReport({recording_}, symbolizer_);
    std::string text;
    for (const ReportedFinding& finding : report.findings) {
      if (!printed_.contains(Key(report, finding))) {
        text += FormatFinding(report, finding, style_);
      } else if (finding.count > 1) {
        text += FormatHeadline(report, finding, style_);
      }
    }
    Say(text + FormatClosing(report, style_));
    return report.Count(Severity::kError) > 0;
  }

  void NoteDevice(const std::string& name) {
    if (std::find(recording_.devices.begin(), recording_.devices.end(), name) == recording_.devices.end()) {
      Write(DeviceRecord{name});
    }
  }

  bool Closed() const { return closed_; }

 private:
  void Write(Record record) {
    file_.Append(record);
    recording_.Apply(std::move(record));
  }

  // A daemon can outlive the launcher, and then speaks for itself.
  bool LauncherReports() const { return file_.Writing() && access(CurrentSettings().run_folder.c_str(), F_OK) == 0; }

  // The same in every report that holds the finding, which its stack ids are not.
  std::string Key(const Report& report, ReportedFinding finding) const {
    finding.history.clear();
    finding.details.clear();
    finding.count = 1;
    return FormatFinding(report, finding, style_);
  }

  uint32_t Add(Finding finding) {
    const auto [known, is_new] = finding_ids_.try_emplace(Identity(finding), finding_ids_.size() + 1);
    if (!is_new) {
      recording_.findings[known->second].Absorb(finding);
      return known->second;
    }
    ForEachStack(finding, [&](StackId id) { WriteNamedStack(id); });
    recording_.findings[known->second] = std::move(finding);
    return known->second;
  }

  void WriteNamedStack(StackId id) {
    if (id == kNoStack || recording_.stacks.contains(id)) return;
    Stack stack = DescribeStack(id);
    symbolizer_.Symbolize(stack);
    if (!stack.symbolized) NoteSkip(Skip::kNoSymbolizer);
    Write(StackRecord{id, std::move(stack)});
  }

  const Process process_ = ThisProcess();
  const TextStyle style_ = TextStyle::For(STDERR_FILENO, CurrentSettings().color);
  RecordingFile file_{process_};
  Recording recording_;
  Symbolizer symbolizer_;
  std::unordered_map<std::string, uint32_t> finding_ids_;
  std::set<std::string> printed_;
  bool closed_ = false;
};

Journal* current = nullptr;

template <class Action>
void WithJournal(Action action) {
  const std::lock_guard lock(Mutex(MutexRank::kJournal));
  if (!current) current = new Journal();
  if (!current->Closed()) action(*current);
}

// dlopen takes the dynamic linker's lock, which a library's constructor holds while it calls OpenCL. So libdw is loaded
// before the journal's mutex is taken.
void LoadSymbolizer() { Symbolizer::Available(); }

}  // namespace

void Open() {
  WithJournal([](Journal&) {});
}

void Raise(Finding finding) {
  if (GaveUp()) return;
  AfterUnlock([finding = std::move(finding)] {
    LoadSymbolizer();
    WithJournal([&](Journal& journal) { journal.Raise(finding); });
  });
}

void NoteDevice(const std::string& name) {
  WithJournal([&](Journal& journal) { journal.NoteDevice(name); });
}

bool Close(std::vector<Finding> last_findings, const Totals& totals) {
  if (GaveUp()) last_findings.clear();
  if (!current && last_findings.empty() && totals.objects == 0) return false;
  if (!last_findings.empty()) LoadSymbolizer();
  bool failed = false;
  WithJournal([&](Journal& journal) { failed = journal.Close(std::move(last_findings), totals); });
  return failed;
}

void ForgetParent() {
  current = nullptr;
  ForgetSkips();
}

}  // namespace clsan::journal
