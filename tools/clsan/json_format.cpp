#include "json_format.h"

#include "report/hints.h"
#include "report/json.h"

namespace clsan {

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

Json FindingJson(const ReportedFinding& finding) {
  Json json = static_cast<const Finding&>(finding);
  json["severity"] = Name(finding.Level());
  json["message"] = Headline(finding);
  json["details"] = Details(finding);
  json["hint"] = Hint(finding);
  json["processes"] = finding.processes;
  json["fingerprint"] = finding.fingerprint;
  json["fingerprint_v2"] = finding.fingerprint_v2;
  json["cause"] = finding.cause;
  if (finding.novelty != Novelty::kNoBaseline) json["baseline"] = Name(finding.novelty);
  return json;
}

Json ProcessJson(const ReportedProcess& process) {
  Json json = process.process;
  json["devices"] = process.devices;
  json["complete"] = process.complete;
  json["cut_off"] = process.cut_off;
  json["live"] = process.live;
  const DeathRecord death = process.death.value_or(DeathRecord());
  json["signal"] = death.signal;
  json["fault_address"] = death.address;
  json["live_is_current"] = death.is_seen_inside || process.snapshot_ms != 0;
  json["in_flight"] = death.launches;
  json["more_in_flight"] = death.has_more_launches;
  json["hint"] = process.next_step;
  json["snapshot_ms"] = process.snapshot_ms;
  json["name"] = process.name;
  json["last_sample_ms"] = process.last_sample_ms;
  if (process.totals) json["totals"] = *process.totals;
  return json;
}

}  // namespace

Json ReportJson(const Report& report) {
  Json json = {{"format", "clsan-report"},  {"version", kReportVersion},     {"summary", report.totals},
               {"findings", Json::array()}, {"unchecked", report.unchecked}, {"processes", Json::array()}};
  json["suppressed"] = report.suppressed;
  json["summary"]["suppressed"] = report.CountSuppressed();
  json["summary"]["errors"] = report.Count(Severity::kError);
  json["summary"]["warnings"] = report.Count(Severity::kWarning);
  json["summary"]["filtered_out"] = report.filtered_out;
  json["summary"]["kernel_checks"] = report.kernel_checks;
  json["summary"]["unchecked_launches"] = report.unchecked_launches;
  if (const std::optional<BaselineCounts>& counts = report.baseline) {
    json["summary"].update({{"new", counts->added},
                            {"unchanged", counts->unchanged},
                            {"fixed", counts->fixed},
                            {"not_rechecked", counts->not_rechecked}});
  }
  json["checks_off"] = Json::array();
  for (const CheckOff& off : report.checks_off) {
    json["checks_off"].push_back({{"name", off.check->name},
                                  {"what", off.check->what},
                                  {"option", off.check->option},
                                  {"processes", off.processes},
                                  {"everywhere", off.is_everywhere},
                                  {"certain", off.is_certain}});
  }
  json["tests"] = Json::array();
  for (const ReportedTest& test : report.tests)
    json["tests"].push_back({{"label", test.label}, {"process", test.process}, {"ended", test.ended}, {"ms", test.ms}});
  json["fixed"] = Json::array();
  for (const ReportedFinding& finding : report.findings) json["findings"].push_back(FindingJson(finding));
  for (const ReportedFinding& finding : report.fixed) json["fixed"].push_back(FindingJson(finding));
  for (const ReportedProcess& process : report.processes) json["processes"].push_back(ProcessJson(process));
  return json;
}

std::string FormatJson(const Report& report) {
  Json json = ReportJson(report);
  for (const char* list : {"findings", "fixed"}) {
    for (Json& finding : json[list]) {
      for (const char* key : {"sites", "history", "keeps", "commands"}) ExpandStacks(report, finding[key]);
    }
  }
  for (Json& process : json["processes"]) {
    for (const char* key : {"live", "in_flight"}) ExpandStacks(report, process[key]);
  }
  return Dump(json, 2) + '\n';
}

}  // namespace clsan
