#include "objects/census.h"

#include <algorithm>
#include <ctime>

#include "runtime/journal.h"
#include "support/clock.h"
#include "support/immortal.h"

namespace clsan::census {
namespace {

struct SiteCounts {
  uint64_t count = 0;
  uint64_t bytes = 0;
  uint64_t floor = 0;
  bool announced = false;
  bool changed = false;
};

struct Census {
  std::vector<SiteCounts> sites;  // By stack.
  std::vector<StackId> changed;
  uint64_t started_ms = CoarseMs();
  uint64_t next_sample_ms = 0;
  uint64_t waits = 0;
  uint64_t live = 0;
  uint64_t live_at_sample = 0;
  uint64_t early_samples_left = 256;
};

Census& State(Lock& /*lock*/) { return Immortal<Census>(); }

// A program that crashes young should still leave a true picture, so the first big moves are sampled at once.
void SampleIfDue(Lock& lock, bool big_move) {
  Census& census = State(lock);
  if (big_move && census.early_samples_left > 0) {
    --census.early_samples_left;
  } else if (CoarseMs() < census.next_sample_ms) {
    return;
  }
  SampleNow(lock);
}

void Change(Lock& lock, const Object& object, int64_t change) {
  if (object.ignored) return;
  Census& census = State(lock);
  if (object.created >= census.sites.size()) census.sites.resize(object.created + 1);
  SiteCounts& site = census.sites[object.created];
  if (!std::exchange(site.announced, true)) journal::Note(SiteRecord{object.created, Noun(object.type)});
  if (!std::exchange(site.changed, true)) census.changed.push_back(object.created);
  const auto step = static_cast<uint64_t>(change);
  site.count += step;
  site.bytes += step * object.OwnBytes();
  site.floor = std::min(site.floor, site.count);
  census.live += step;
  SampleIfDue(lock, census.live > census.live_at_sample + census.live_at_sample / 16 ||
                        2 * census.live < census.live_at_sample);
}

}  // namespace

void Enter(Lock& lock, const Object& object) { Change(lock, object, +1); }
void Leave(Lock& lock, const Object& object) { Change(lock, object, -1); }

void NoteWait(Lock& lock) {
  Census& census = State(lock);
  ++census.waits;
  SampleIfDue(lock, census.live != census.live_at_sample);
}

void SampleNow(Lock& lock) {
  Census& census = State(lock);
  if (census.sites.empty()) return;
  const uint64_t now = CoarseMs();
  SampleRecord sample{now - census.started_ms, census.waits};
  for (const StackId stack : std::exchange(census.changed, {})) {
    SiteCounts& site = census.sites[stack];
    sample.sites.push_back({stack, site.count, site.bytes, std::exchange(site.floor, site.count)});
    site.changed = false;
  }
  census.next_sample_ms = now + sample.IntervalMs();
  census.live_at_sample = census.live;
  journal::Note(std::move(sample));
}

void Reset(Lock& lock) { State(lock) = {}; }

}  // namespace clsan::census
