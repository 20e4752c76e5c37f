#include "recorder/live_view.h"

#include "recorder/board_writer.h"
#include "stacks/stacks.h"

namespace clsan {

void LiveView::Show(const Record& record, const Recording& recording) {
  if (!board::Exists()) return;
  if (const auto* sample = std::get_if<SampleRecord>(&record)) return ShowGrowth(*sample, recording);
  if (const auto* progress = std::get_if<ProgressRecord>(&record)) return board::SetTotals(progress->totals);
  if (const auto* site = std::get_if<SiteRecord>(&record)) ShowStack(site->stack);
  if (!std::holds_alternative<CreationRecord>(record)) board::Append(record);
}

void LiveView::Show(uint32_t id, const Finding& finding) {
  if (findings_.insert(id).second) board::Append(FindingRecord{id, finding});
  board::SetFindingCount(id, finding.count);
}

void LiveView::ShowStack(StackId id) {
  const PackedStack packed = PackStack(id);
  for (const uint32_t frame : packed.frames) {
    if (frames_.insert(frame).second) board::Append(FrameRecord{frame, DescribeFrame(frame)});
  }
  board::Append(PackedStackRecord{id, packed.call, packed.frames});
}

// A site that has not changed can stop growing, but not start.
void LiveView::ShowGrowth(const SampleRecord& sample, const Recording& recording) {
  std::set<StackId> candidates = growing_;
  for (const auto& site : sample.sites) candidates.insert(static_cast<StackId>(site[0]));
  for (const StackId stack : candidates) {
    const auto growth = recording.GrowthAt(recording.sites.at(stack));
    if (growth) growing_.insert(stack);
    if (growth || growing_.erase(stack) > 0) board::SetGrowth(stack, growth.value_or(GrowthDetector::Growth()));
  }
}

}  // namespace clsan
