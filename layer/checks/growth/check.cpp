// The live objects of each creation site, sampled into the recording as the program runs. That one mechanism gives the
// timeline, `growth`, and a useful report after SIGKILL; the verdict is drawn from the recording. There is no thread of
// its own: samples are taken in calls.

#include "checks/enable.h"
#include "checks/growth/pins.h"
#include "core/ledger/leaks.h"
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

  void Submitted(Lock& lock, Command& command) override {
    if (command.launch) SampleIfDue(lock, kWork);
  }

  // The program may hang in this wait until it is killed.
  void BeforeWait(Queue& /*queue*/) override {
    if (!IsAllowed(kWork)) return;
    Lock lock;
    ++spent_[kWork];
    if (ledger::RunTotals(lock) != run_.totals_at_sample) Sample(lock);
  }

  void Completed(Lock& lock) override {
    ++run_.waits;
    SampleIfDue(lock, run_.live.count == run_.live_at_sample.count ? kNone : kBigMove);
  }

  void Exit(Lock& lock, std::vector<Finding>& /*findings*/) override { Sample(lock); }

  void Forked(Lock& /*lock*/) override {
    run_ = {.started_ms = std::nullopt};
    for (std::atomic<uint32_t>& spent : spent_) spent = 0;
  }

 private:
  // A program that is killed should leave a true picture, so its first news are sampled at once. Each kind has its own
  // allowance. A new high in bytes needs none, since each must be well above the last.
  enum News : uint8_t { kWork, kNewSite, kBigMove, kNewHigh, kNone };
  static constexpr uint32_t kAllowance = 256;

  struct SiteCounts {
    uint64_t count = 0;
    uint64_t bytes = 0;
    uint64_t floor = 0;
    bool announced = false;
    bool changed = false;
  };

  struct Run {
    std::optional<uint64_t> started_ms = CoarseMs();  // A child's recording starts with its first sample.
    std::vector<SiteCounts> sites{};                  // By stack.
    std::vector<StackId> changed{};
    uint64_t next_sample_ms = 0;
    uint64_t waits = 0;
    Board::Live live{};
    Board::Live live_at_sample{};
    uint64_t highest_bytes = 0;  // In a sample.
    Totals totals_at_sample{};
  };

  void Change(Lock& lock, Object& object, int64_t change) {
    if (object.ignored || ledger::Inherited(lock, object)) return;
    if (object.created >= run_.sites.size()) run_.sites.resize(object.created + 1);
    const bool is_new_site = !std::exchange(run_.sites[object.created].announced, true);
    if (is_new_site) recorder::Note(SiteRecord{object.created, Noun(object.type)});
    const auto step = static_cast<uint64_t>(change);
    Add(object.created, step, step * object.OwnBytes());
    if (const Memory* root = StorageBehind(object)) {
      root->attached.Get<Pins>().Count(object.created, step);
      Recharge(lock, *root);
    } else if (const Memory* memory = As<Memory>(&object)) {
      Recharge(lock, *memory);
    }
    const auto is_well_above = [](uint64_t now, uint64_t before) { return now > before + before / 16; };
    const auto [count, bytes] = run_.live;
    const bool is_big = is_well_above(count, run_.live_at_sample.count) || 2 * count < run_.live_at_sample.count ||
                        2 * bytes < run_.live_at_sample.bytes;
    SampleIfDue(lock, is_well_above(bytes, run_.highest_bytes) ? kNewHigh
                      : is_new_site && IsAllowed(kNewSite)     ? kNewSite
                      : is_big                                 ? kBigMove
                                                               : kNone);
  }

  // Modulo 2^64, so that it subtracts too.
  void Add(StackId stack, uint64_t count, uint64_t bytes) {
    SiteCounts& site = run_.sites[stack];
    if (!std::exchange(site.changed, true)) run_.changed.push_back(stack);
    site.count += count;
    site.bytes += bytes;
    run_.live = {run_.live.count + count, run_.live.bytes + bytes};
    board::SetLive(stack, {site.count, site.bytes});
    site.floor = std::min(site.floor, site.count);
  }

  void Recharge(Lock& lock, const Memory& root) {
    Pins* pins = root.attached.Find<Pins>();
    if (!pins || ledger::Inherited(lock, root)) return;
    const std::optional<StackId> due = CountsForItsHolders(lock, root) ? pins->FirstSite() : std::nullopt;
    const std::optional<StackId> charged = std::exchange(pins->charged, due);
    if (charged == due) return;
    if (charged) Add(*charged, 0, -root.size);
    if (due) Add(*due, 0, root.size);
  }

  bool IsAllowed(News news) const {
    return news < kNewHigh && spent_[news].load(std::memory_order_relaxed) < kAllowance;
  }

  void SampleIfDue(Lock& lock, News news) {
    if (IsAllowed(news)) {
      ++spent_[news];
    } else if (news != kNewHigh && CoarseMs() < run_.next_sample_ms) {
      return;
    }
    Sample(lock);
  }

  void Sample(Lock& lock) {
    if (run_.sites.empty()) return;
    const uint64_t now = CoarseMs();
    if (!run_.started_ms) run_.started_ms = now;
    const Totals& totals = ledger::RunTotals(lock);
    if (std::exchange(run_.totals_at_sample, totals) != totals) recorder::Note(ProgressRecord{totals});
    SampleRecord sample{now - *run_.started_ms, run_.waits};
    for (const StackId stack : std::exchange(run_.changed, {})) {
      SiteCounts& site = run_.sites[stack];
      sample.sites.push_back({stack, site.count, site.bytes, std::exchange(site.floor, site.count)});
      site.changed = false;
      if (sample.sites.size() == SampleRecord::kMostSites)
        recorder::Note(std::exchange(sample, {sample.ms, sample.waits}));
    }
    run_.next_sample_ms = now + sample.IntervalMs();
    run_.live_at_sample = run_.live;
    run_.highest_bytes = std::max(run_.highest_bytes, run_.live.bytes);
    recorder::Note(std::move(sample));
  }

  Run run_;
  std::array<std::atomic<uint32_t>, kNewHigh> spent_{};  // Of each allowance. Read without the Lock.
};

}  // namespace

std::unique_ptr<Check> MakeCheck(const Settings& /*settings*/) { return std::make_unique<Growth>(); }

}  // namespace clsan::growth
