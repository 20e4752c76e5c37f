#include "html_format.h"

#include <absl/container/flat_hash_map.h>
#include <absl/strings/str_replace.h>
#include "json_format.h"
#include "page_template.h"
#include "report/json.h"
#include "report/names.h"
#include "source_lines.h"

namespace clsan {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LiveChart::Series, object, stack, counts, bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LiveChart, step_ms, series)

namespace {

// Stacks share most of their frames, so each is there once.
void AddStacks(const Report& report, Json& data) {
  SourceLines sources(report);
  const std::string here = WorkingFolder() + '/';
  absl::flat_hash_map<std::string, size_t> indices;
  Json& frames = data["frames"] = Json::array();
  for (const Stack& stack : report.stacks) {
    std::vector<size_t> listed;
    const bool is_old = static_cast<size_t>(&stack - report.stacks.data()) >= report.first_fixed_stack;
    for (const Frame& frame : stack.frames) {
      const std::string place =
          frame.file.empty() ? Cat(frame.module.empty() ? "generated code" : frame.module, "+", Hex(frame.offset))
                             : Cat(frame.file, ":", frame.line);
      const auto [known, is_new] = indices.try_emplace(Cat(is_old, frame.function, "\n", place), frames.size());
      listed.push_back(known->second);
      if (!is_new) continue;
      frames.push_back({{"function", frame.function},
                        {"name", Shorten(frame.function)},
                        {"place", place.substr(place.starts_with(here) ? here.size() : 0)},
                        {"own", frame.IsUserSource()},
                        {"source", frame.IsUserSource() && !is_old ? sources.Line(frame) : ""}});
    }
    data["stacks"].push_back({{"call", stack.call},
                              {"frames", listed},
                              {"main", stack.UserFrame() ? stack.UserFrame() - stack.frames.data() : -1}});
  }
}

}  // namespace

std::string FormatHtml(const Report& report, const LiveChart& chart) {
  Json data = ReportJson(report);
  data["chart"] = chart;
  for (Json& skip : data["unchecked"]) skip["what"] = WithReadableNames(skip["what"].get<std::string>());
  AddStacks(report, data);
  // Only a "<" can end a script element, and JSON has it only inside strings.
  return absl::StrReplaceAll(kPageTemplate, {{"{DATA}", absl::StrReplaceAll(Dump(data), {{"<", "\\u003c"}})}});
}

}  // namespace clsan
