// The live objects of each creation site, sampled into the recording as the program runs. That one mechanism gives the
// timeline, `growth`, and a useful report after SIGKILL; the verdict is drawn from the recording. There is no thread of
// its own: samples are taken in calls.

#include "checks/enable.h"
#include "core/ledger/ledger.h"
#include "recorder/board_writer.h"
#include "recorder/recorder.h"
#include "support/clock.h"

namespace clsan::growth {
namespace {

class Growth : public Check {
 public:
  void Created(Lock& lock, Object& object) override { Change(lock, object, +1); }
  void Released(Lock& lock, Object& object) override { Change(lock, object, -1); }
  void Revived(Lock& lock, Object& object) override { Change(lock, object, +1); }
  void Ignored(Lock& lock, Object& object) override {
    if (object.Owned()) Change(lock, object, -1);
  }

  bool IsRoutine(const Plan& /*plan*/) const override { return true; }

  void Completed(Lock& /*lock*/) override {
    ++run_.waits;
    SampleIfDue(run_.live != run_.live_at_sample);
  }

  void Exit(Lock& /*lock*/, std::vector<Finding>& /*findings*/) override { Sample(); }
  void Forked(Lock& /*lock*/) override { run_ = {}; }

 private:
  struct SiteCounts {
    uint64_t count = 0;
    uint64_t bytes = 0;
    uint64_t floor = 0;
    bool announced = false;
    bool changed = false;
  };

  struct Run {
    std::vector<SiteCounts> sites;  // By stack.
    std::vector<StackId> changed;
    uint64_t started_ms = CoarseMs();
    uint64_t next_sample_ms = 0;
    uint64_t waits = 0;
    uint64_t live = 0;
    uint64_t live_at_sample = 0;
    uint64_t early_samples_left = 256;
  };

  void Change(Lock& lock, const Object& object, int64_t change) {
    if (object.ignored || ledger::Inherited(lock, object)) return;
    if (object.created >= run_.sites.size()) run_.sites.resize(object.created + 1);
    SiteCounts& site = run_.sites[object.created];
    if (!std::exchange(site.announced, true)) recorder::Note(SiteRecord{object.created, Noun(object.type)});
    if (!std::exchange(site.changed, true)) run_.changed.push_back(object.created);
    const auto step = static_cast<uint64_t>(change);
    site.count += step;
    site.bytes += step * object.OwnBytes();
    board::SetLive(object.created, {site.count, site.bytes});
    site.floor = std::min(site.floor, site.count);
    run_.live += step;
    SampleIfDue(run_.live > run_.live_at_sample + run_.live_at_sample / 16 || 2 * run_.live < run_.live_at_sample);
  }

  // A program that crashes young should still leave a true picture, so the first big moves are sampled at once.
  void SampleIfDue(bool big_move) {
    if (big_move && run_.early_samples_left > 0) {
      --run_.early_samples_left;
    } else if (CoarseMs() < run_.next_sample_ms) {
      return;
    }
    Sample();
  }

  void Sample() {
    if (run_.sites.empty()) return;
    const uint64_t now = CoarseMs();
    SampleRecord sample{now - run_.started_ms, run_.waits};
    for (const StackId stack : std::exchange(run_.changed, {})) {
      SiteCounts& site = run_.sites[stack];
      sample.sites.push_back({stack, site.count, site.bytes, std::exchange(site.floor, site.count)});
      site.changed = false;
      if (sample.sites.size() == SampleRecord::kMostSites)
        recorder::Note(std::exchange(sample, {sample.ms, sample.waits}));
    }
    run_.next_sample_ms = now + sample.IntervalMs();
    run_.live_at_sample = run_.live;
    recorder::Note(std::move(sample));
  }

  Run run_;
};

}  // namespace

std::unique_ptr<Check> MakeCheck(const Settings& /*settings*/) { return std::make_unique<Growth>(); }

}  // namespace clsan::growth
