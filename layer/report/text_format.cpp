#include "report/text_format.h"

#include <unistd.h>

#include <array>
#include <cstdlib>
#include <set>
#include <span>

#include "report/hints.h"
#include "report/names.h"
#include "support/files.h"
#include "support/text.h"

namespace clsan {
namespace {

constexpr const char* kRed = "1;31";
constexpr const char* kYellow = "1;33";
constexpr const char* kGreen = "1;32";
constexpr const char* kBold = "1";
constexpr const char* kCyan = "36";
constexpr const char* kDim = "2";
constexpr uint32_t kDeepestIndent = 8;

// All text passes through here, so none of it reaches the terminal raw.
std::string Paint(const TextStyle& style, const char* color, std::string_view text) {
  return style.color && color ? Cat("\033[", color, "m", Printable(text), "\033[0m") : Printable(text);
}

std::string Prefix(const ReportedProcess& process) { return Cat("==", process.process.pid, "== "); }
std::string Prefix(const Report& report) {
  return report.processes.size() == 1 ? Prefix(report.processes[0]) : "==clsan== ";
}

std::string Location(const Frame& frame, const TextStyle& style) {
  if (frame.file.empty()) {
    return Cat("(", frame.module.empty() ? "generated code at " : Cat(frame.module, "+"), Hex(frame.offset), ")");
  }
  const bool under_base = !style.base_folder.empty() && frame.file.starts_with(style.base_folder + '/');
  return Cat(frame.file.substr(under_base ? style.base_folder.size() + 1 : 0), ":", frame.line);
}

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
    for (const Site& site : finding.history) WriteSite(finding, site);
    for (const Kept& kept : finding.keeps) {
      const uint32_t depth = 1 + std::min(kept.depth, kDeepestIndent);
      const std::string bytes = kept.bytes != 0 ? Cat(" (", Counted(kept.bytes, "byte"), ")") : "";
      Line(depth, kBold, Cat("keeps alive ", Counted(kept.count, kept.object), bytes, ", created at"));
      WriteStack(depth + 1, kept.stack);
    }
    return text_ + '\n';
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
  void Line(size_t depth, const char* color, std::string_view text) {
    text_ += Cat(std::string(2 * depth, ' '), Paint(style_, color, text), "\n");
  }

  void WriteSite(const Finding& finding, const Site& site) {
    const std::string subject = site.role == kCreated && finding.kind != Kind::kLeak ? finding.object + ' ' : "";
    const std::string times = site.count > 1 ? Cat(" ", site.count, " times") : "";
    Line(1, kBold, Cat(subject, site.role, times, " at", site.note.empty() ? "" : Cat("  (", site.note, ")")));
    WriteStack(2, site.stack);
  }

  void WriteStack(size_t depth, StackId id) {
    const Stack& stack = report_.stacks[id];
    Line(depth, nullptr, id == kNoStack ? "(not recorded)" : Cat("#0 ", stack.call));
    const Frame* user = stack.UserFrame();
    const Frame* last_of_runtime = nullptr;
    for (const Frame& frame : stack.frames) last_of_runtime = frame.IsSyclRuntime() ? &frame : last_of_runtime;
    const auto is_shown = [&](const Frame& frame) {
      if (style_.folds == Folding::kNothing || &frame == user) return true;
      // The runtime calls itself through the standard library.
      if (last_of_runtime && &frame <= last_of_runtime && &frame < user) return false;
      return !frame.IsSyclRuntime() &&
             (style_.folds == Folding::kSyclRuntime || frame.IsUserSource() || !user->IsUserSource());
    };
    for (auto frame = stack.frames.begin(); frame != stack.frames.end();) {
      const auto number = frame - stack.frames.begin() + 1;
      const auto next_shown = std::find_if(frame, stack.frames.end(), is_shown);
      if (next_shown - frame > 1) {
        Line(depth, kDim, Cat("#", number, "..", next_shown - stack.frames.begin(), " in ", Places(frame, next_shown)));
        frame = next_shown;
        continue;
      }
      const std::string function =
          frame->function.empty()
              ? ""
              : Printable(style_.folds == Folding::kNothing ? frame->function : Shorten(frame->function)) + "  ";
      text_ += Cat(std::string(2 * depth, ' '), "#", number, " ", function,
                   Paint(style_, frame->file.empty() ? kDim : kCyan, Location(*frame, style_)),
                   frame->inlined ? " (inlined)" : "", "\n");
      const std::string source = &*frame == user && style_.source_line ? style_.source_line(*frame) : "";
      if (!source.empty()) Line(depth + 2, nullptr, "| " + source);
      ++frame;
    }
  }

  static std::string Places(auto frame, auto end) {
    if (std::any_of(frame, end, [](const Frame& one) { return one.IsSyclRuntime(); })) return "the SYCL runtime";
    std::vector<std::string> places;
    for (; frame != end; ++frame)
      AppendUnique(places,
                   std::string(frame->module.empty() ? "generated code"
                                                     : BaseName(frame->file.empty() ? frame->module : frame->file)));
    return Join(places, ", ");
  }

  const Report& report_;
  const TextStyle& style_;
  std::string text_;
};

std::string LastKnownObjects(const Report& report, const ReportedProcess& process, const TextStyle& style) {
  constexpr size_t kMostShown = 10;
  const bool is_current = process.death && process.death->is_seen_inside;
  std::string text = process.live.empty() ? ""
                     : is_current         ? "  alive at that moment:\n"
                                          : "  last known to be alive:\n";
  for (size_t i = 0; i < std::min(process.live.size(), kMostShown); ++i) {
    const LiveObjects& live = process.live[i];
    text += Cat("    ", Printable(Counted(live.count, live.object)),
                live.bytes != 0 ? Cat(" (", Counted(live.bytes, "byte"), ")") : "", " from ",
                FormatSite(report.stacks[live.stack], style), "\n");
  }
  return process.live.size() > kMostShown
             ? Cat(text, "    and those of ", process.live.size() - kMostShown, " more sites\n")
             : text;
}

std::string Summary(const Report& report) {
  const Totals& totals = report.totals;
  std::string text = Cat("SUMMARY: clsan: ", Counted(report.Count(Severity::kError), "error"), ", ",
                         Counted(report.Count(Severity::kWarning), "warning"));
  if (report.has_baseline) {
    const auto is_new = [](const ReportedFinding& finding) { return finding.novelty == Novelty::kNew; };
    const auto added = static_cast<size_t>(std::count_if(report.findings.begin(), report.findings.end(), is_new));
    text += Cat(" (", added, " new, ", report.findings.size() - added, " unchanged, ", report.fixed.size(), " fixed)");
  }
  if (report.filtered_out != 0) text += Cat(", ", report.filtered_out, " filtered out");
  if (!report.suppressed.empty()) text += Cat(", ", report.CountSuppressed(), " suppressed");
  const auto is_complete = [](const ReportedProcess& process) { return process.complete; };
  if (std::any_of(report.processes.begin(), report.processes.end(), is_complete)) {
    text += Cat("; ", Counted(totals.objects, "object"), " tracked, ", totals.guarded_buffers, " of ",
                Counted(totals.buffers, "buffer"), " guarded, ", Counted(totals.launches, "launch"));
    if (report.kernel_checks) text += Cat(" (", totals.checked_launches, " with kernel checks)");
    if (totals.proved_launches != 0) text += Cat(", ", totals.proved_launches, " proved");
  }
  if (report.processes.size() > 1) text += Cat("; ", Counted(report.processes.size(), "process"));
  if (!report.Complete()) text += "; incomplete";
  return text;
}

}  // namespace

TextStyle TextStyle::For(int descriptor, std::string_view color) {
  const char* no_color = secure_getenv("NO_COLOR");
  const char* terminal = secure_getenv("TERM");
  const bool capable = isatty(descriptor) && !(no_color && *no_color) && !(terminal && terminal == std::string("dumb"));
  return {color == "always" || (color == "auto" && capable), WorkingFolder()};
}

std::string FormatProcesses(const Report& report, const ReportedFinding& finding) {
  constexpr size_t kMostShown = 8;
  std::vector<const Process*> processes;
  for (const size_t index : finding.processes) processes.push_back(&report.processes[index].process);
  std::stable_sort(processes.begin(), processes.end(),
                   [](const Process* a, const Process* b) { return a->rank < b->rank; });
  std::vector<std::string> names;
  for (const Process* process : std::span(processes).first(std::min(processes.size(), kMostShown))) {
    names.push_back(Cat(process->rank >= 0 ? Cat("rank ", process->rank)
                                           : Cat(BaseName(Split(process->command, " ")[0]), " ", process->pid),
                        " on ", process->host));
  }
  if (processes.size() > kMostShown) names.emplace_back("...");
  return Cat(Counted(processes.size(), "process"), ": ", Join(names, ", "));
}

std::string FormatTable(const Report& report, const TextStyle& style) {
  if (report.findings.empty() && report.fixed.empty()) return "";
  std::vector<std::array<std::string, 6>> rows = {{"", "KIND", "OBJECT", "COUNT", "BYTES", "WHERE"}};
  for (const auto* findings : {&report.findings, &report.fixed}) {
    for (const ReportedFinding& finding : *findings) {
      uint64_t bytes = finding.bytes;
      for (const Damage& damage : finding.damage) bytes += damage.changed;
      rows.push_back({std::string(Name(finding.novelty)), std::string(Info(finding.kind).name),
                      Printable(finding.object), Cat(finding.count), bytes != 0 ? Cat(bytes) : "-",
                      FormatSite(report.MainStack(finding), style)});
    }
  }
  std::array<size_t, 5> widths{};
  for (const auto& row : rows) {
    for (size_t i = 0; i < widths.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line;
    for (size_t i = report.has_baseline ? 0 : 1; i < widths.size(); ++i) {
      const std::string space(widths[i] - row[i].size(), ' ');
      line += Cat(i < 3 ? row[i] + space : space + row[i], "  ");
    }
    text += &row == rows.data() ? Paint(style, kBold, line + row.back()) + '\n' : line + row.back() + '\n';
  }
  return text + '\n';
}

std::string FormatSite(const Stack& stack, const TextStyle& style) {
  const Frame* frame = stack.UserFrame();
  if (!frame) return Printable(stack.call);
  return Cat(Printable(stack.call), " in ", Printable(Shorten(frame->function)), frame->function.empty() ? "" : "  ",
             Paint(style, kCyan, Location(*frame, style)));
}

std::string FormatHeadline(const Report& report, const ReportedFinding& finding, const TextStyle& style) {
  const KindInfo& info = Info(finding.kind);
  const bool error = info.severity == Severity::kError;
  const bool repeated = finding.kind != Kind::kLeak && finding.count > 1;
  return Cat(finding.processes.size() == 1 ? Prefix(report.processes[finding.processes[0]]) : "==clsan== ",
             Paint(style, error ? kRed : kYellow, Cat(error ? "ERROR" : "WARNING", ": clsan: ", info.name, ":")), " ",
             Paint(style, kBold, Headline(finding)), repeated ? Cat(" (seen ", finding.count, " times)") : "",
             report.has_baseline ? Cat(" [", Name(finding.novelty), "]") : "", "\n");
}

std::string FormatFinding(const Report& report, const ReportedFinding& finding, const TextStyle& style) {
  return FindingWriter(report, style).Write(finding);
}

std::string FormatEnding(const ReportedProcess& process) {
  if (!process.death) return "it died, called exec or is still running";
  return Cat("it died of ", process.death->signal, process.death->address.empty() ? "" : " at address ",
             process.death->address);
}

std::string FormatUnchecked(const Unchecked& skip) {
  return Cat(WithReadableNames(skip.what), " (", skip.count, "): ", skip.reason,
             skip.remedy.empty() ? "" : ". Remedy: ", skip.remedy);
}

std::string FormatGap(const Report& report, const std::string& gap, const TextStyle& style) {
  return gap.empty() ? ""
                     : Cat(Prefix(report), Paint(style, kRed, "FAILED: clsan: fail_on_unchecked:"), " ", gap, "\n");
}

std::string FormatClosing(const Report& report, const TextStyle& style) {
  std::string text;
  for (const ReportedProcess& process : report.processes) {
    if (process.failed_on_purpose != kNoStack && report.processes.size() == 1) {
      text += Cat(Prefix(process),
                  "NOTE: clsan: made to fail: ", FormatSite(report.stacks[process.failed_on_purpose], style), "\n");
    }
    if (process.cut_off)
      text += Cat(Prefix(process), "NOTE: clsan: the recording is cut off; it was read up to its last whole record\n");
    if (!process.complete) {
      text += Cat(Prefix(process), Paint(style, kYellow, "INCOMPLETE: clsan:"), " ",
                  Quoted(Printable(process.process.command)), " did not reach a normal exit (",
                  Printable(FormatEnding(process)), "), so leaks and its last launches were not checked\n");
      text += FindingWriter(report, style).Write(process);
      text += LastKnownObjects(report, process, style);
    }
  }
  for (const SuppressionHits& hits : report.suppressed) {
    const std::string line = Cat("SUPPRESSED: clsan: ", Counted(hits.findings, "finding"), " (count ", hits.count, ", ",
                                 Counted(hits.bytes, "byte"), ") by ", hits.rule,
                                 hits.builtin ? ", a default that default_suppressions=0 turns off" : "");
    text += Cat(Prefix(report), Paint(style, kDim, line), "\n");
  }
  for (const Unchecked& unchecked : report.unchecked) {
    text += Cat(Prefix(report), Paint(style, kDim, "UNCHECKED: clsan: " + FormatUnchecked(unchecked)), "\n");
  }
  const char* color = report.Count(Severity::kError) > 0 ? kRed : report.findings.empty() ? kGreen : kYellow;
  return Cat(text, Prefix(report), Paint(style, color, Summary(report)), "\n");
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

std::string FormatText(const Report& report, const TextStyle& style) {
  std::string text;
  for (const ReportedFinding& finding : report.findings) text += FormatFinding(report, finding, style);
  return text + FormatClosing(report, style);
}

}  // namespace clsan
