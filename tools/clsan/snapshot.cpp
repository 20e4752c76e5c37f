#include "snapshot.h"

#include <unistd.h>

#include <set>
#include <utility>

#include "live_process.h"
#include "report/symbolizer.h"
#include "support/files.h"
#include "support/text.h"

namespace clsan {
namespace {

// Frames get their names now: a service's binaries are often replaced before anyone reads its snapshots.
std::string SerializeSnapshot(const Recording& now, Symbolizer& symbolizer) {
  std::string text = Cat(Serialize(now.header), Serialize(*now.snapshot), Serialize(now.filter));
  for (const DeviceRecord& device : now.devices) text += Serialize(device);
  std::set<StackId> written;
  const auto write_stack = [&](StackId id) {
    std::optional<Stack> stack = written.insert(id).second ? now.FindStack(id) : std::nullopt;
    if (!stack) return;
    if (!stack->symbolized) symbolizer.Symbolize(*stack);
    text += Serialize(StackRecord{id, std::move(*stack)});
  };
  for (const auto& [id, finding] : now.findings) {
    ForEachStack(finding, write_stack);
    text += Serialize(FindingRecord{id, finding});
  }
  SampleRecord sample{now.snapshot->taken_ms - std::min(now.snapshot->taken_ms, now.header.process.started_ms)};
  for (const auto& [stack, site] : now.sites) {
    if (site.count == 0) continue;
    write_stack(stack);
    text += Serialize(SiteRecord{stack, site.object});
    sample.sites.push_back({stack, site.count, site.bytes, site.count});
    if (sample.sites.size() == SampleRecord::kMostSites) text += Serialize(std::exchange(sample, {sample.ms}));
  }
  text += Cat(Serialize(ProgressRecord{*now.totals}), Serialize(sample));
  for (const auto& [subject, skip] : now.unchecked) text += Serialize(skip);
  return text;
}

}  // namespace

int TakeSnapshots(const SnapshotRequest& request) {
  std::vector<Recording> snapshots;
  for (const pid_t process : FindFamily(request.process)) {
    if (const auto live = LiveProcess::Attach(process)) snapshots.push_back(live->Look());
  }
  if (snapshots.empty()) throw InputError(NoCheckedProcess(request.process));
  const std::string folder = PrepareOutputFolder(request.output);
  Symbolizer symbolizer;
  for (const Recording& now : snapshots) {
    const std::string path =
        Cat(folder, "/snapshot-", now.header.process.pid, "-", now.snapshot->taken_ms, kRecordingExtension);
    if (!ReplaceFile(path, SerializeSnapshot(now, symbolizer)) || !WriteAll(STDOUT_FILENO, path + '\n'))
      throw InputError(Cat("cannot write ", Quoted(path), ": ", LastSystemError()));
  }
  return 0;
}

}  // namespace clsan
