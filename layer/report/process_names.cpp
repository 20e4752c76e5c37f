#include "report/process_names.h"

#include <numeric>
#include <unordered_map>

#include "support/text.h"

namespace clsan {
namespace {

std::string ProgramAndId(const Process& process) { return Cat(process.ProgramName(), " ", process.pid); }

std::string ShortName(const Process& process) {
  if (process.host.empty()) return std::string(BaseName(process.command));  // Its recording was lost.
  return Cat(process.rank >= 0 ? Cat("rank ", process.rank) : ProgramAndId(process), " on ", process.host);
}

}  // namespace

void NameProcesses(std::vector<ReportedProcess>& processes) {
  std::unordered_map<std::string, size_t> uses;
  for (ReportedProcess& one : processes) ++uses[one.name = ShortName(one.process)];
  std::unordered_map<std::string, size_t> repeats;
  for (ReportedProcess& one : processes) {
    // Jobs share ranks, and containers share process ids.
    if (uses[one.name] > 1 && one.process.rank >= 0) one.name += Cat(" (", ProgramAndId(one.process), ")");
    if (const size_t repeat = ++repeats[one.name]; repeat > 1) one.name += Cat(" #", repeat);
  }
}

std::vector<size_t> InRankOrder(const Report& report, std::vector<size_t> indices) {
  const auto key = [&](size_t index) {
    const Process& process = report.processes[index].process;
    return std::tuple(process.rank < 0, process.rank, process.started_ms, process.pid, index);
  };
  std::sort(indices.begin(), indices.end(), [&](size_t a, size_t b) { return key(a) < key(b); });
  return indices;
}

std::vector<size_t> InRankOrder(const Report& report) {
  std::vector<size_t> all(report.processes.size());
  std::iota(all.begin(), all.end(), 0);
  return InRankOrder(report, std::move(all));
}

}  // namespace clsan
