#include "sarif_format.h"

#include <cctype>
#include <filesystem>
#include <set>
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
    for (const ReportedFinding& finding : report.findings)
      in_use_.insert({finding.fingerprint, finding.fingerprint_v2});
  }

  Json Run() const {
    Json rules = Json::array();
    for (const KindInfo& kind : kKinds) {
      rules.push_back({{"id", kind.name},
                       {"shortDescription", Message(kind.meaning)},
                       {"defaultConfiguration", {{"level", Name(kind.severity)}}}});
    }
    Json results = Json::array();
    for (const auto* findings : {&report_.findings, &report_.fixed}) {
      for (const ReportedFinding& finding : *findings) results.push_back(Result(finding));
    }
    Json notes = Json::array();
    for (const Unchecked& skip : report_.unchecked) {
      notes.push_back({{"level", "note"}, {"message", Message("Unchecked: " + FormatUnchecked(skip))}});
    }
    for (const CheckOff& off : report_.checks_off)
      notes.push_back({{"level", "note"},
                       {"message", Message(Cat("Not checked: ", FormatCheckOff(off), " (", off.check->option, ")"))}});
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
    const bool is_fixed = finding.novelty == Novelty::kFixed;
    lines.insert(lines.begin(), Cat(is_fixed ? "Fixed: " : "", Headline(finding)));
    if (const std::string hint = Hint(finding); !hint.empty()) lines.push_back("Hint: " + hint);
    Json result = {{"ruleId", Info(finding.kind).name},
                   {"ruleIndex", static_cast<int>(finding.kind)},
                   {"level", Name(finding.Level())},
                   {"message", Message(Join(lines, "\n"))},
                   {"occurrenceCount", finding.count},
                   {"partialFingerprints", {{"clsan/v1", finding.fingerprint}, {"clsan/v2", finding.fingerprint_v2}}}};
    if (report_.baseline) result["baselineState"] = is_fixed ? "absent" : Name(finding.novelty);
    // So that a reader which counts errors, and knows no baselines, does not count it.
    if (is_fixed) result.update({{"kind", "pass"}, {"level", "none"}});
    // Findings in one function are numbered, so one that is left may have moved up into its place.
    if (is_fixed && (in_use_.contains(finding.fingerprint) || in_use_.contains(finding.fingerprint_v2)))
      result.erase("partialFingerprints");
    AddStacks(finding, result);
    AddLocations(finding, result);
    return result;
  }

  Json Caption(const Site& site) const { return Message(Cat(site.role, " by ", report_.stacks[site.stack].call)); }

  void AddStacks(const Finding& finding, Json& result) const {
    for (const Site& site : finding.sites) {
      Json frames = Json::array();
      for (const Frame& frame : report_.stacks[site.stack].frames) frames.push_back({{"location", Location(frame)}});
      const Json whole = {{"message", Caption(site)}, {"frames", frames}};
      Json& stacks = result["stacks"];
      if (std::find(stacks.begin(), stacks.end(), whole) == stacks.end())
        stacks.push_back(whole);  // The schema wants them unique.
    }
  }

  // Code scanning refuses a whole file in which one result names no artifact.
  void AddLocations(const ReportedFinding& finding, Json& result) const {
    Json& locations = result["locations"];
    for (const KernelAccess& access : finding.accesses) {
      // A program made from strings is no file.
      if (access.file.starts_with('/'))
        locations.push_back(Location({.function = access.function, .file = access.file, .line = access.line}));
    }
    const Site* const main = locations.empty() ? BestPlaced(finding) : nullptr;
    if (main) locations.push_back(Location(*main));
    if (locations.empty()) locations.push_back(Location({.module = ProgramOf(finding)}));
    for (const Site& site : finding.sites) {
      if (&site == main || !PlaceOf(site)) continue;
      Json location = Location(site);
      location["id"] = &site - finding.sites.data();
      result["relatedLocations"].push_back(location);
    }
  }

  // Null if no frame is in a file.
  const Frame* PlaceOf(const Site& site) const {
    const Stack& stack = report_.stacks[site.stack];
    const auto is_in_file = [](const Frame& frame) { return !frame.file.empty() || !frame.module.empty(); };
    if (const Frame* user = stack.UserFrame(); user && is_in_file(*user)) return user;
    const auto found = std::find_if(stack.frames.begin(), stack.frames.end(), is_in_file);
    return found == stack.frames.end() ? nullptr : &*found;
  }

  // The first site with a source line, or else the first in a module.
  const Site* BestPlaced(const Finding& finding) const {
    for (const bool needs_line : {true, false}) {
      for (const Site& site : finding.sites) {
        if (const Frame* frame = PlaceOf(site); frame && (frame->line != 0 || !needs_line)) return &site;
      }
    }
    return nullptr;
  }

  Json Location(const Site& site) const {
    Json location = Location(*PlaceOf(site));
    location["message"] = Caption(site);
    return location;
  }

  std::string ProgramOf(const ReportedFinding& finding) const {
    const Process& process = report_.processes.at(finding.processes.empty() ? 0 : finding.processes[0]).process;
    return process.ProgramPath().empty() ? "." : process.ProgramPath();
  }

  const Report& report_;
  std::string root_;
  std::set<std::string> in_use_;  // Fingerprints.
};

}  // namespace

std::string FormatSarif(const Report& report, const std::string& source_root) {
  return Dump({{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
               {"version", "2.1.0"},
               {"runs", Json::array({SarifWriter(report, source_root).Run()})}},
              2) +
         '\n';
}

}  // namespace clsan
