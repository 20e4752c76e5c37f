#include "snapshot_comparison.h"

#include <absl/algorithm/container.h>

#include "report/text_format.h"
#include "support/text.h"

namespace clsan {
namespace {

bool IsSnapshot(const Recording& recording) { return recording.snapshot.has_value(); }

bool IsSameProcess(const Recording& a, const Recording& b) {
  return a.header.process.Identity() == b.header.process.Identity();
}

// A stack has the same id in both.
void Compare(Recording& later, Recording& earlier) {
  const uint64_t ms = later.snapshot->taken_ms - earlier.snapshot->taken_ms;
  const std::string interval = ms < 10'000 ? Cat(ms, " ms") : Cat(ms / 1000, " s");
  // What has grown since is new, whatever had grown before.
  for (Recording* snapshot : {&earlier, &later})
    std::erase_if(snapshot->findings, [](const auto& entry) { return entry.second.kind == Kind::kGrowth; });
  for (const auto& [stack, site] : later.sites) {
    const auto found = earlier.sites.find(stack);
    const SiteState& before = found == earlier.sites.end() ? SiteState() : found->second;
    const uint64_t objects = site.count - std::min(site.count, before.count);
    const uint64_t bytes = site.bytes - std::min(site.bytes, before.bytes);
    if (objects == 0 && bytes == 0) continue;
    later.AddFinding(
        {.kind = Kind::kGrowth,
         .message = Cat("one site has ", Counted(objects, "more live " + site.object),
                        bytes == 0 ? "" : Cat(" and ", Counted(bytes, "more byte")), " than ", interval, " earlier"),
         .object = site.object,
         .bytes = bytes,
         .details = {Cat("from ", CountedWithBytes(before.count, site.object, before.bytes), " to ",
                         CountedWithBytes(site.count, site.object, site.bytes))},
         .sites = {{kCreated, stack}}});
  }
}

// The first snapshot of the same process, if that is older.
Recording* FindEarlier(Recording& later, std::vector<Recording>& candidates) {
  Recording* first = &later;
  for (Recording& one : candidates) {
    if (one.snapshot && IsSameProcess(one, later) && one.snapshot->taken_ms < first->snapshot->taken_ms) first = &one;
  }
  return first == &later ? nullptr : first;
}

}  // namespace

void KeepOnePictureOfEachProcess(std::vector<Recording>& recordings) {
  std::vector<bool> stays(recordings.size(), true);
  for (size_t i = 0; i < recordings.size(); ++i) {
    Recording& picture = recordings[i];
    if (!picture.snapshot) continue;
    stays[i] = absl::c_none_of(recordings, [&](const Recording& other) {
      return IsSameProcess(other, picture) &&
             (!other.snapshot || std::pair(other.snapshot->taken_ms, &other) >
                                     std::pair(picture.snapshot->taken_ms, &std::as_const(picture)));
    });
    if (Recording* earlier = stays[i] ? FindEarlier(picture, recordings) : nullptr) Compare(picture, *earlier);
  }
  std::vector<Recording> kept;
  for (size_t i = 0; i < recordings.size(); ++i) {
    if (stays[i]) kept.push_back(std::move(recordings[i]));
  }
  recordings = std::move(kept);
}

bool CompareSnapshots(std::vector<Recording>& recordings, std::vector<Recording>& earlier) {
  bool has_compared = false;
  for (Recording& later : recordings) {
    Recording* first = later.snapshot ? FindEarlier(later, earlier) : nullptr;
    if (first) Compare(later, *first);
    has_compared = has_compared || first;
  }
  return has_compared || absl::c_none_of(recordings, IsSnapshot) || absl::c_none_of(earlier, IsSnapshot);
}

}  // namespace clsan
