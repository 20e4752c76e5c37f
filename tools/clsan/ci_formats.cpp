#include "ci_formats.h"

#include <cctype>
#include <filesystem>
#include "report/hints.h"
#include "report/json.h"
#include "report/text_format.h"

namespace clsan {
namespace {

std::string PercentEncoded(std::string_view path) {
  std::string uri;
  for (const char c : path) {
    const auto byte = static_cast<unsigned char>(c);
    const bool plain =
        byte < 0x80 && (std::isalnum(byte) || std::string_view("/-._~").find(c) != std::string_view::npos);
    uri += plain ? std::string(1, c) : '%' + Hex(0x100U + byte).substr(3);
  }
  return uri;
}

// In SARIF, braces are placeholders and brackets are links.
Json Message(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (c == '{' || c == '}') escaped += c;
    if (c == '[' || c == ']' || c == '\\') escaped += '\\';
    escaped += c;
  }
  return {{"text", escaped}};
}

class SarifWriter {
 public:
  SarifWriter(const Report& report, std::string root) : report_(report), root_(std::move(root)) {
    if (!root_.ends_with('/')) root_ += '/';
  }

  Json Run() const {
    Json rules = Json::array();
    for (const KindInfo& kind : kKinds) {
      rules.push_back({{"id", kind.name},
                       {"shortDescription", Message(kind.meaning)},
                       {"defaultConfiguration", {{"level", Name(kind.severity)}}}});
    }
    Json results = Json::array();
    for (const ReportedFinding& finding : report_.findings) results.push_back(Result(finding));
    Json notes = Json::array();
    for (const Unchecked& skip : report_.unchecked) {
      notes.push_back({{"level", "note"}, {"message", Message("Unchecked: " + FormatUnchecked(skip))}});
    }
    return {{"tool", {{"driver", {{"name", "clsan"}, {"version", CLSAN_VERSION}, {"rules", rules}}}}},
            {"originalUriBaseIds", {{"SRCROOT", {{"uri", "file://" + PercentEncoded(root_)}}}}},
            {"invocations",
             Json::array({{{"executionSuccessful", report_.Complete()}, {"toolExecutionNotifications", notes}}})},
            {"results", results}};
  }

 private:
  Json Location(const Frame& frame) const {
    std::string path = frame.file.empty() ? frame.module : frame.file;
    if (std::error_code ignored;
        path.starts_with('/') && !path.starts_with(root_) && std::filesystem::exists(path, ignored))
      path = std::filesystem::canonical(path, ignored);
    Json location = Json::object();
    if (path.starts_with(root_)) {
      location["physicalLocation"]["artifactLocation"] = {{"uri", PercentEncoded(path.substr(root_.size()))},
                                                          {"uriBaseId", "SRCROOT"}};
    } else if (!path.empty()) {
      location["physicalLocation"]["artifactLocation"] = {
          {"uri", (path.starts_with('/') ? "file://" : "") + PercentEncoded(path)}};
    }
    if (!frame.file.empty() && frame.line != 0) location["physicalLocation"]["region"] = {{"startLine", frame.line}};
    if (!frame.function.empty())
      location["logicalLocations"] = Json::array({{{"fullyQualifiedName", frame.function}, {"kind", "function"}}});
    return location;
  }

  Json Result(const ReportedFinding& finding) const {
    std::vector<std::string> lines = Details(finding);
    lines.insert(lines.begin(), Headline(finding));
    if (const std::string hint = Hint(finding); !hint.empty()) lines.push_back("Hint: " + hint);
    Json result = {{"ruleId", Info(finding.kind).name},
                   {"ruleIndex", static_cast<int>(finding.kind)},
                   {"level", Name(finding.Level())},
                   {"message", Message(Join(lines, "\n"))},
                   {"occurrenceCount", finding.count},
                   {"partialFingerprints", {{"clsan/v1", finding.fingerprint}, {"clsan/v2", finding.fingerprint_v2}}}};
    if (report_.has_baseline) result["baselineState"] = Name(finding.novelty);
    for (const KernelAccess& access : finding.accesses) {
      // Code scanning can show only a file, which a program made from strings is not.
      if (access.file.starts_with('/'))
        result["locations"].push_back(
            Location({.function = access.function, .file = access.file, .line = access.line}));
    }
    for (const Site& site : finding.sites) {
      const Stack& stack = report_.stacks[site.stack];
      const Json message = Message(Cat(site.role, " by ", stack.call));
      Json frames = Json::array();
      for (const Frame& frame : stack.frames) frames.push_back({{"location", Location(frame)}});
      const Json whole = {{"message", message}, {"frames", frames}};
      Json& stacks = result["stacks"];
      if (std::find(stacks.begin(), stacks.end(), whole) == stacks.end())
        stacks.push_back(whole);  // The schema wants them unique.
      if (!stack.UserFrame()) continue;
      Json location = Location(*stack.UserFrame());
      location["message"] = message;
      const bool first = !result.contains("locations");
      if (!first) location["id"] = &site - finding.sites.data();
      result[first ? "locations" : "relatedLocations"].push_back(location);
    }
    return result;
  }

  const Report& report_;
  std::string root_;
};

}  // namespace

std::string FormatSarif(const Report& report, const std::string& source_root) {
  return Dump({{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
               {"version", "2.1.0"},
               {"runs", Json::array({SarifWriter(report, source_root).Run()})}},
              2) +
         '\n';
}

std::string FormatMemcheckLog(const Report& report) {
  std::string text;
  for (const ReportedFinding& finding : report.findings) {
    std::string kind(Info(finding.kind).name);
    kind[0] = static_cast<char>(std::toupper(kind[0]));
    // CTest counts a capitalized phrase after this mark, and passes unmarked lines on.
    if (finding.Level() == Severity::kError) text += Cat("========= ", kind, "\n");
    text += FormatFinding(report, finding, {});
  }
  return text + FormatClosing(report, {});
}

}  // namespace clsan
