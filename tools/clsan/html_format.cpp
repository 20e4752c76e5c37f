#include "html_format.h"

#include <unordered_map>
#include "json_format.h"
#include "page_template.h"
#include "report/json.h"
#include "report/names.h"
#include "report/process_names.h"
#include "report/telling_frames.h"
#include "report/text_format.h"
#include "source_lines.h"

namespace clsan {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LiveChart::Series, object, stack, points, left)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LiveChart, step_ms, steps, idle_ms, total, series)

namespace {

// Among the sites that the page lists side by side. Those of the baseline are of another build.
TellingFrames TellSitesApart(const Report& report, const LiveChart& chart) {
  std::vector<StackId> sites;
  std::vector<StackId> old_sites;
  sites.reserve(report.findings.size() + chart.series.size());
  old_sites.reserve(report.fixed.size());
  for (const Finding& finding : report.findings) sites.push_back(finding.MainSite());
  for (const LiveChart::Series& series : chart.series) sites.push_back(series.stack);
  for (const ReportedProcess& process : report.processes) {
    for (const LiveObjects& live : process.live) sites.push_back(live.stack);
  }
  for (const Finding& finding : report.fixed) old_sites.push_back(finding.MainSite());
  TellingFrames telling = FindTellingFrames(report.stacks, sites);
  telling.merge(FindTellingFrames(report.stacks, old_sites));
  return telling;
}

// Stacks share most of their frames, so each is there once.
void AddStacks(const Report& report, TellingFrames telling, Json& data) {
  SourceLines sources(report);
  const std::string here = WorkingFolder() + '/';
  std::unordered_map<std::string, size_t> indices;
  std::unordered_map<std::string, size_t> lookalikes;
  Json& frames = data["frames"] = Json::array();
  for (const Stack& stack : report.stacks) {
    std::vector<size_t> listed;
    const auto id = static_cast<StackId>(&stack - report.stacks.data());
    const bool is_old = id >= report.first_fixed_stack;
    for (const Frame& frame : stack.frames) {
      const std::string place =
          frame.file.empty() ? Cat(frame.module.empty() ? "generated code" : frame.module, "+", Hex(frame.offset))
                             : Cat(frame.file, ":", frame.line);
      const auto [known, is_new] = indices.try_emplace(Cat(is_old, frame.function, "\n", place), frames.size());
      listed.push_back(known->second);
      if (!is_new) continue;
      // Two instances of a template may shorten alike.
      const std::string brief = BriefName(frame.function);
      const size_t repeat = ++lookalikes[Cat(is_old, brief, "\n", BaseName(place))];
      frames.push_back({{"function", frame.function},
                        {"name", Shorten(frame.function)},
                        {"brief", repeat == 1 ? brief : Cat(brief, " #", repeat)},
                        {"place", place.substr(place.starts_with(here) ? here.size() : 0)},
                        {"own", frame.IsUserSource()},
                        {"source", frame.IsUserSource() && !is_old ? sources.Line(frame) : ""}});
    }
    std::vector<ptrdiff_t> depths;
    for (const Frame* frame : telling[id]) depths.push_back(frame - stack.frames.data());
    data["stacks"].push_back({{"call", stack.call},
                              {"telling", depths},
                              {"frames", listed},
                              {"main", stack.UserFrame() ? stack.UserFrame() - stack.frames.data() : -1}});
  }
}

}  // namespace

std::string FormatHtml(const Report& report, const LiveChart& chart) {
  Json data = ReportJson(report);
  data["chart"] = chart;
  for (Json& skip : data["unchecked"]) {
    skip["hides_leaks"] = skip["what"] == kRestOfTheRun;
    skip["what"] = WithReadableNames(skip["what"].get<std::string>());
  }
  for (const char* list : {"findings", "fixed"}) {
    for (Json& finding : data[list]) {
      for (Json& command : finding["commands"]) command["name"] = WithReadableNames(command["name"].get<std::string>());
    }
  }
  for (size_t i = 0; i < report.processes.size(); ++i)
    data["processes"][i]["ending"] = report.processes[i].complete ? "it exited" : FormatEnding(report.processes[i]);
  data["rank_order"] = InRankOrder(report);
  data["gap"] = report.Gap();
  AddStacks(report, TellSitesApart(report, chart), data);
  constexpr std::string_view kMark = "{DATA}";
  const std::string_view page = kPageTemplate;
  std::string text(page.substr(0, page.find(kMark)));
  // Only a "<" can end a script element, and JSON has it only inside strings.
  for (const char letter : Dump(data)) letter == '<' ? void(text += "\\u003c") : text.push_back(letter);
  return text.append(page.substr(page.find(kMark) + kMark.size()));
}

}  // namespace clsan
