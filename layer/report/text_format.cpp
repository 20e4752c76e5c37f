#include "report/text_format.h"

#include <set>
#include <span>

#include "report/hints.h"
#include "report/names.h"
#include "report/process_names.h"
#include "report/telling_frames.h"
#include "support/text.h"

namespace clsan {
namespace {

constexpr uint32_t kDeepestIndent = 8;

std::string Prefix(const ReportedProcess& process) { return Cat("==", process.process.pid, "== "); }

class FindingWriter {
 public:
  FindingWriter(const Report& report, const TextStyle& style) : report_(report), style_(style) {}

  std::string Write(const ReportedFinding& finding) {
    text_ = FormatHeadline(report_, finding, style_);
    for (const std::string& detail : Details(finding)) Line(1, nullptr, detail);
    if (const std::string hint = Hint(finding); !hint.empty()) Line(1, kGreen, "hint: " + hint);
    if (report_.processes.size() > 1 && !finding.processes.empty())
      Line(1, nullptr, Cat("in ", FormatProcesses(report_, finding)));
    for (const Site& site : finding.sites) WriteSite(finding, site);
    for (const Site& site : style_.is_brief ? MergeLookalikes(finding.history) : finding.history)
      style_.is_brief&& site.note.empty() ? WriteInOneLine(1, Title(finding, site), site.stack)
                                          : WriteSite(finding, site);
    for (const Kept& kept : finding.keeps) {
      const uint32_t depth = 1 + std::min(kept.depth, kDeepestIndent);
      const std::string title =
          Cat("keeps alive ", CountedWithBytes(kept.count, kept.object, kept.bytes), ", created at");
      if (style_.is_brief) {
        WriteInOneLine(depth, title, kept.stack);
      } else {
        Line(depth, kBold, title);
        WriteStack(depth + 1, kept.stack);
      }
    }
    return text_;
  }

  std::string Write(const ReportedProcess& process) {
    if (!process.death) return "";
    for (const LaunchInFlight& launch : process.death->launches) {
      Line(1, kBold,
           Cat("in flight: kernel ", WithReadableNames(Quoted(launch.kernel)), ", ", launch.range,
               launch.count > 1 ? Cat(" (the last of ", launch.count, " launches)") : ""));
      for (const std::string& argument : launch.arguments) Line(2, nullptr, argument);
      Line(2, kBold, "launched at");
      WriteStack(3, launch.stack);
    }
    if (process.death->has_more_launches) Line(1, nullptr, "more launches were in flight");
    if (!process.next_step.empty()) Line(1, kGreen, "hint: " + process.next_step);
    return text_;
  }

 private:
  void Line(size_t depth, const char* color, std::string_view text) { text_ += style_.Line(depth, color, text); }

  void WriteStack(size_t depth, StackId id) { text_ += FormatStack(report_.stacks[id], depth, style_); }

  void WriteInOneLine(size_t depth, std::string_view title, StackId id) {
    text_ +=
        Cat(std::string(2 * depth, ' '), style_.Paint(kBold, title), " ", FormatSite(report_.stacks[id], style_), "\n");
  }

  // Those that would read the same in one line.
  std::vector<Site> MergeLookalikes(const std::vector<Site>& history) const {
    std::vector<Site> merged;
    std::map<std::string, size_t> places;
    for (const Site& site : history) {
      const auto [place, is_new] =
          places.try_emplace(Cat(site.role, site.note, FormatSite(report_.stacks[site.stack], style_)), merged.size());
      is_new ? merged.push_back(site) : void(merged[place->second].count += site.count);
    }
    return merged;
  }

  static std::string Title(const Finding& finding, const Site& site) {
    const std::string subject = site.role == kCreated && finding.kind != Kind::kLeak ? finding.object + ' ' : "";
    const std::string times = site.count > 1 ? Cat(" ", site.count, " times") : "";
    return Cat(subject, site.role, times, " at", site.note.empty() ? "" : Cat("  (", site.note, ")"));
  }

  void WriteSite(const Finding& finding, const Site& site) {
    Line(1, kBold, Title(finding, site));
    WriteStack(2, site.stack);
  }

  const Report& report_;
  const TextStyle& style_;
  std::string text_;
};

std::string CountAll(std::span<const LiveObjects> sites, std::string_view noun) {
  LiveObjects all;
  for (const LiveObjects& live : sites) {
    all.count += live.count;
    all.bytes += live.bytes;
  }
  return CountedWithBytes(all.count, noun, all.bytes);
}

// A line for each site, but for a long tail.
std::string FormatLiveSites(const Report& report, std::span<const LiveObjects> sites, size_t depth,
                            const TextStyle& style) {
  constexpr size_t kMostShown = 25;
  const auto shown = sites.first(style.is_full ? sites.size() : std::min(sites.size(), kMostShown));
  std::vector<StackId> stacks;
  for (const LiveObjects& live : sites) stacks.push_back(live.stack);
  const TellingFrames telling = FindTellingFrames(report.stacks, stacks);
  std::string text;
  for (const LiveObjects& live : shown) {
    text += Cat(std::string(2 * depth, ' '), Printable(CountedWithBytes(live.count, live.object, live.bytes)), " from ",
                FormatSiteAndFrames(report.stacks[live.stack], telling.at(live.stack), style), "\n");
  }
  const auto rest = sites.subspan(shown.size());
  if (rest.empty()) return text;
  return text + style.Line(depth, nullptr,
                           Cat("and ", CountAll(rest, "object"), " of ", Counted(rest.size(), "more site"),
                               ", which --full-report shows"));
}

std::string LastKnownObjects(const Report& report, const ReportedProcess& process, const TextStyle& style) {
  if (process.live.empty()) return "";
  const bool is_current = process.death && process.death->is_seen_inside;
  return Cat(is_current ? "  alive at that moment:\n" : "  last known to be alive:\n",
             FormatLiveSites(report, process.live, 2, style), "    in all ", CountAll(process.live, "object"),
             is_current ? "" : Cat(", ", process.last_sample_ms, " ms after its first OpenCL call"), "\n");
}

// Ranks run the same command.
std::string Subject(const Report& report, const ReportedProcess& process) {
  const bool is_one_of_many = report.processes.size() > 1 && process.process.rank >= 0;
  return Printable(Cat(Quoted(process.process.command), is_one_of_many ? Cat(", ", process.name, ",") : ""));
}

std::string FormatSnapshot(const Report& report, const ReportedProcess& process, const TextStyle& style) {
  constexpr size_t kMostWithStacks = 5;
  const std::span<const LiveObjects> all = process.live;
  const size_t with_stacks = style.is_full ? all.size() : std::min(all.size(), kMostWithStacks);
  std::string sites;
  for (const LiveObjects& live : all.first(with_stacks)) {
    sites += style.Line(1, kBold, Cat(CountedWithBytes(live.count, live.object, live.bytes), ", created at"));
    sites += FormatStack(report.stacks[live.stack], 2, style);
  }
  const uint64_t seconds = (process.snapshot_ms - std::min(process.snapshot_ms, process.process.started_ms)) / 1000;
  return Cat(Prefix(process), style.Paint(kBold, "SNAPSHOT: clsan:"), " ", Subject(report, process), " had ",
             CountAll(all, "live object"), ", ", seconds,
             " s after its first OpenCL call; leaks and what went unchecked are known only at its exit\n", sites,
             FormatLiveSites(report, all.subspan(with_stacks), 1, style));
}

std::string FormatIncomplete(const Report& report, const ReportedProcess& process, const TextStyle& style) {
  std::string text = Cat(Prefix(process), style.Paint(kYellow, "INCOMPLETE: clsan:"), " ", Subject(report, process),
                         " did not reach a normal exit (", Printable(FormatEnding(process)),
                         "), so leaks and its last launches were not checked\n");
  for (const ReportedTest& test : report.tests) {
    if (!test.ended && &report.processes[test.process] == &process)
      text += style.Line(1, nullptr, Cat("during ", test.label));
  }
  return text + FindingWriter(report, style).Write(process) + LastKnownObjects(report, process, style);
}

// Only a run that passes can be mistaken for a proof.
std::string WhatWasLeftOut(const Report& report) {
  if (report.Fails()) return "";
  std::vector<std::string> subjects;
  std::vector<std::string> flags;
  for (const CheckOff& off : report.checks_off) {
    subjects.push_back(FormatCheckOff(off));
    AppendUnique(flags, std::string(Split(off.check->option, " ")[0]));
  }
  const std::string gap = report.Complete() ? report.Gap() : "";
  return Cat(gap.empty() ? "" : "; ", gap, report.unchecked.empty() ? "" : "; some checks were skipped",
             subjects.empty() ? "" : Cat("; not checked: ", Join(subjects, ", "), " (see ", Join(flags, ", "), ")"));
}

std::string FormatTotals(const Report& report) {
  if (!report.HasTotals()) return "";
  const Totals& totals = report.totals;
  return Cat("; ", report.Complete() ? "" : "at least ", Counted(totals.objects, "object"), " tracked, ",
             totals.guarded_buffers, " of ", Counted(totals.buffers, "buffer"), " guarded, ",
             Counted(totals.launches, "launch"),
             report.kernel_checks ? Cat(" (", totals.checked_launches, " with kernel checks)") : "",
             totals.proved_launches != 0 ? Cat(", ", totals.proved_launches, " proved") : "");
}

std::string Summary(const Report& report) {
  std::string text = Cat("SUMMARY: clsan: ", Counted(report.Count(Severity::kError), "error"), ", ",
                         Counted(report.Count(Severity::kWarning), "warning"));
  if (const std::optional<BaselineCounts>& counts = report.baseline) {
    text += Cat(" (", counts->added, " new, ", counts->unchanged, " unchanged, ", counts->fixed, " fixed)");
  }
  std::set<std::string_view> causes;
  for (const ReportedFinding& finding : report.findings) causes.insert(finding.cause);
  if (causes.size() < report.findings.size()) text += Cat(", ", Counted(causes.size(), "cause"));
  if (report.filtered_out != 0) text += Cat(", ", report.filtered_out, " filtered out");
  if (!report.suppressed.empty()) text += Cat(", ", report.CountSuppressed(), " suppressed");
  if (report.Complete()) text += FormatTotals(report);
  if (!report.tests.empty()) text += Cat("; ", Counted(report.tests.size(), "test"));
  if (report.processes.size() > 1) text += Cat("; ", Counted(report.processes.size(), "process"));
  const auto is_snapshot = [](const ReportedProcess& process) { return process.snapshot_ms != 0; };
  if (!report.Complete()) {
    const bool is_running = std::all_of(report.processes.begin(), report.processes.end(), is_snapshot);
    text += Cat(is_running ? "; still running" : "; incomplete", FormatTotals(report));
  }
  if (report.baseline && report.baseline->not_rechecked != 0)
    text += Cat("; ", report.baseline->not_rechecked, " of the baseline's not rechecked");
  return text + WhatWasLeftOut(report);
}

}  // namespace

std::string Prefix(const Report& report) {
  return report.processes.size() == 1 ? Prefix(report.processes[0]) : "==clsan== ";
}

std::string CountedWithBytes(uint64_t count, std::string_view noun, uint64_t bytes) {
  return Cat(Counted(count, noun), bytes != 0 ? Cat(" (", Counted(bytes, "byte"), ")") : "");
}

std::string FormatProcesses(const Report& report, const ReportedFinding& finding) {
  constexpr size_t kMostShown = 8;
  std::vector<std::string> names;
  for (const size_t index : InRankOrder(report, finding.processes)) names.push_back(report.processes[index].name);
  if (names.size() > kMostShown) {
    names.resize(kMostShown);
    names.emplace_back("...");
  }
  return Cat(Counted(finding.processes.size(), "process"), ": ", Join(names, ", "));
}

std::string FormatHeadline(const Report& report, const ReportedFinding& finding, const TextStyle& style) {
  const KindInfo& info = Info(finding.kind);
  const bool error = finding.Level() == Severity::kError;
  const bool repeated = finding.kind != Kind::kLeak && finding.count > 1;
  return Cat(finding.processes.size() == 1 ? Prefix(report.processes[finding.processes[0]]) : "==clsan== ",
             style.Paint(error ? kRed : kYellow, Cat(error ? "ERROR" : "WARNING", ": clsan: ", info.name, ":")), " ",
             style.Paint(kBold, Headline(finding)), repeated ? Cat(" (seen ", finding.count, " times)") : "",
             report.baseline ? Cat(" [", Name(finding.novelty), "]") : "", "\n");
}

std::string FormatFinding(const Report& report, const ReportedFinding& finding, const TextStyle& style,
                          std::string_view more_lines) {
  return Cat(FindingWriter(report, style).Write(finding), more_lines, "\n");
}

std::string FormatEnding(const ReportedProcess& process) {
  if (process.snapshot_ms != 0) return "it was still running";
  if (!process.death) return "it died, called exec or is still running";
  return Cat("it died of ", process.death->signal, process.death->address.empty() ? "" : " at address ",
             process.death->address);
}

std::string FormatUnchecked(const Unchecked& skip) {
  return Cat(WithReadableNames(skip.what), " (", skip.count, "): ", skip.reason,
             skip.remedy.empty() ? "" : ". Remedy: ", skip.remedy);
}

std::string FormatCheckOff(const CheckOff& off) {
  return Cat(off.is_certain ? "" : "perhaps ", off.check->what,
             off.is_everywhere ? "" : Cat(" in ", Counted(off.processes, "process")));
}

std::string FormatGap(const Report& report, const std::string& gap, const TextStyle& style) {
  return gap.empty() ? "" : Cat(Prefix(report), style.Paint(kRed, "FAILED: clsan: fail_on_unchecked:"), " ", gap, "\n");
}

std::string FormatClosing(const Report& report, const TextStyle& style) {
  std::string text;
  for (const size_t index : InRankOrder(report)) {
    const ReportedProcess& process = report.processes[index];
    if (process.failed_on_purpose != kNoStack && report.processes.size() == 1) {
      text += Cat(Prefix(process),
                  "NOTE: clsan: made to fail: ", FormatSite(report.stacks[process.failed_on_purpose], style), "\n");
    }
    if (process.cut_off)
      text += Cat(Prefix(process), "NOTE: clsan: the recording is cut off; it was read up to its last whole record\n");
    if (!process.complete)
      text +=
          process.snapshot_ms != 0 ? FormatSnapshot(report, process, style) : FormatIncomplete(report, process, style);
  }
  for (const SuppressionHits& hits : report.suppressed) {
    const std::string line = Cat("SUPPRESSED: clsan: ", Counted(hits.findings, "finding"), " (count ", hits.count, ", ",
                                 Counted(hits.bytes, "byte"), ") by ", hits.rule,
                                 hits.builtin ? ", a default that default_suppressions=0 turns off" : "");
    text += Cat(Prefix(report), style.Paint(kDim, line), "\n");
  }
  for (const Unchecked& unchecked : report.unchecked) {
    text += Cat(Prefix(report), style.Paint(kDim, "UNCHECKED: clsan: " + FormatUnchecked(unchecked)), "\n");
  }
  const bool is_clean = report.findings.empty() && report.unchecked.empty() && report.filtered_out == 0 &&
                        report.Complete() && report.Gap().empty();
  const char* color = report.Fails() ? kRed : is_clean ? kGreen : kYellow;
  return Cat(text, Prefix(report), style.Paint(color, Summary(report)), "\n");
}

std::string FormatSuppressions(const Report& report) {
  std::string text;
  std::set<std::string> rules;
  for (const Finding& finding : report.findings) {
    const std::string rule = SuggestSuppression(finding, report.stacks).Text();
    if (rules.insert(rule).second) text += Cat("# ", Printable(Headline(finding)), "\n", rule, "\n");
  }
  return text;
}

}  // namespace clsan
