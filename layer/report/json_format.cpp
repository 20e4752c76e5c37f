#include "report/json_format.h"

#include "report/json.h"

namespace clsan {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LiveObjects, object, stack, count, bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SuppressionHits, rule, builtin, findings, count, bytes)

namespace {

constexpr int kReportVersion = 1;

// A script should not have to look stacks up, so each entry gets its own in place of the id.
void ExpandStacks(const Report& report, Json& entries) {
  for (Json& entry : entries) {
    const Stack& stack = report.stacks[entry["stack"].get<StackId>()];
    entry["call"] = stack.call;
    entry["stack"] = stack.frames;
  }
}

Json FindingJson(const Report& report, const ReportedFinding& finding) {
  Json json = static_cast<const Finding&>(finding);
  json["severity"] = Name(Info(finding.kind).severity);
  json["message"] = Headline(finding);
  json["processes"] = finding.processes;
  for (const char* key : {"sites", "history", "keeps"}) ExpandStacks(report, json[key]);
  return json;
}

Json ProcessJson(const Report& report, const ReportedProcess& process) {
  Json json = process.process;
  json["devices"] = process.devices;
  json["complete"] = process.complete;
  json["cut_off"] = process.cut_off;
  json["live"] = process.live;
  ExpandStacks(report, json["live"]);
  return json;
}

}  // namespace

std::string FormatJson(const Report& report) {
  Json json = {{"format", "clsan-report"},  {"version", kReportVersion},     {"summary", report.totals},
               {"findings", Json::array()}, {"unchecked", report.unchecked}, {"processes", Json::array()}};
  json["suppressed"] = report.suppressed;
  json["summary"]["suppressed"] = report.CountSuppressed();
  json["summary"]["errors"] = report.Count(Severity::kError);
  json["summary"]["warnings"] = report.Count(Severity::kWarning);
  for (const ReportedFinding& finding : report.findings) json["findings"].push_back(FindingJson(report, finding));
  for (const ReportedProcess& process : report.processes) json["processes"].push_back(ProcessJson(report, process));
  return Dump(json, 2) + '\n';
}

}  // namespace clsan
