#include "live_chart.h"

#include <unordered_map>

#include <algorithm>

namespace clsan {
namespace {

constexpr uint64_t kMostSteps = 200;
constexpr uint64_t kLongestMs = uint64_t{1} << 48;  // So that a damaged recording cannot make a sum overflow.

struct Live {
  uint64_t count = 0;
  uint64_t bytes = 0;
};

// Turns the changes of one quantity, in order of time, into points.
class Track {
 public:
  // Between two calls of Observe the sum may be one that never was.
  void Change(const Live& from, const Live& to) {
    now_ = {now_.count + to.count - from.count, now_.bytes + to.bytes - from.bytes};
  }

  void Observe(uint64_t step) {
    if (!points_.empty() && points_.back()[0] + 1 < step) Settle();
    if (points_.empty() || points_.back()[0] < step) points_.push_back({step, settled_.count, settled_.bytes});
    points_.back() = {step, std::max(points_.back()[1], now_.count), std::max(points_.back()[2], now_.bytes)};
    settled_ = now_;
  }

  // What a process had as it ended.
  void Leave(const Live& live) { left_ = {left_.count + live.count, left_.bytes + live.bytes}; }

  LiveChart::Series Finish(std::string object, StackId stack) {
    if (!points_.empty()) Settle();
    const auto is_level = [](const auto& a, const auto& b) { return a[1] == b[1] && a[2] == b[2]; };
    points_.erase(std::unique(points_.begin(), points_.end(), is_level), points_.end());
    return {std::move(object), stack, std::move(points_), {left_.count + now_.count, left_.bytes + now_.bytes}};
  }

 private:
  void Settle() { points_.push_back({points_.back()[0] + 1, settled_.count, settled_.bytes}); }

  Live now_;
  Live left_;
  Live settled_;  // At the last Observe.
  std::vector<LiveChart::Point> points_;
};

struct Stretch {
  size_t process;
  uint64_t start_ms;
  uint64_t length_ms;
};

// In order of their starts, which count from the first. Runs of different days would be specks, so a pause that is
// longer than all the runs together is cut.
std::vector<Stretch> PlaceInTime(const std::vector<Recording>& recordings, uint64_t& idle_ms) {
  constexpr uint64_t kShortestCutMs = 10'000;
  std::vector<Stretch> stretches;
  uint64_t busy_ms = 0;
  for (size_t process = 0; process < recordings.size(); ++process) {
    if (recordings[process].samples.empty()) continue;
    Stretch& stretch = stretches.emplace_back(
        Stretch{process, std::min(recordings[process].header.process.started_ms, kLongestMs), 0});
    for (const SampleRecord& sample : recordings[process].samples)
      stretch.length_ms = std::clamp(sample.ms, stretch.length_ms, kLongestMs);
    busy_ms += stretch.length_ms;
  }
  std::stable_sort(stretches.begin(), stretches.end(),
                   [](const Stretch& a, const Stretch& b) { return a.start_ms < b.start_ms; });
  const uint64_t first_ms = stretches.empty() ? 0 : stretches[0].start_ms;
  uint64_t end_ms = 0;
  for (Stretch& stretch : stretches) {
    stretch.start_ms -= first_ms + idle_ms;
    if (stretch.start_ms > end_ms + std::max(busy_ms, kShortestCutMs)) {
      const uint64_t cut = stretch.start_ms - end_ms - busy_ms / 20 - 1;
      idle_ms += cut;
      stretch.start_ms -= cut;
    }
    end_ms = std::max(end_ms, stretch.start_ms + stretch.length_ms);
  }
  return stretches;
}

struct Event {
  uint64_t ms;
  size_t process;
  const SampleRecord* sample;  // Null as the process ends, which frees all that it had.
};

// Empty if it lasts to the end of the chart. A process that hangs takes no samples, so one that did not exit is taken
// to have lived on until the same command is started anew.
std::optional<uint64_t> EndOf(const Stretch& stretch, const std::vector<Stretch>& all,
                              const std::vector<Recording>& recordings) {
  const Recording& recording = recordings[stretch.process];
  const uint64_t last_ms = stretch.start_ms + stretch.length_ms;
  if (recording.end) return last_ms;
  const auto replaces = [&](const Stretch& later) {
    const Process& old = recording.header.process;
    const Process& process = recordings[later.process].header.process;
    return !recording.snapshot && later.start_ms > last_ms && process.rank == old.rank && process.host == old.host &&
           process.command == old.command;
  };
  return std::any_of(all.begin(), all.end(), replaces) ? std::optional(last_ms) : std::nullopt;
}

std::vector<Event> ListEvents(const std::vector<Recording>& recordings, const std::vector<Stretch>& stretches) {
  uint64_t last_ms = 0;
  for (const Stretch& stretch : stretches) last_ms = std::max(last_ms, stretch.start_ms + stretch.length_ms);
  std::vector<Event> events;
  for (const Stretch& stretch : stretches) {
    for (const SampleRecord& sample : recordings[stretch.process].samples)
      events.push_back({stretch.start_ms + std::min(sample.ms, stretch.length_ms), stretch.process, &sample});
    // The chart ends with what the last one has left.
    const uint64_t end_ms = EndOf(stretch, stretches, recordings).value_or(last_ms);
    if (end_ms < last_ms) events.push_back({end_ms, stretch.process, nullptr});
  }
  std::stable_sort(events.begin(), events.end(), [](const Event& a, const Event& b) { return a.ms < b.ms; });
  return events;
}

}  // namespace

LiveChart BuildLiveChart(const std::vector<Recording>& recordings, const Report& report) {
  LiveChart chart;
  const std::vector<Event> events = ListEvents(recordings, PlaceInTime(recordings, chart.idle_ms));
  if (events.empty()) return chart;
  chart.step_ms = events.back().ms / kMostSteps + 1;
  const uint64_t last_step = events.back().ms / chart.step_ms;
  chart.steps = last_step + 2 + last_step / 25;  // Some more, to show what is left at the end.

  Track total;
  std::map<std::pair<StackId, std::string>, Track> sites;
  using LastBySite = std::unordered_map<StackId, std::pair<Track*, Live>>;
  std::vector<LastBySite> last(recordings.size());
  for (const Event& event : events) {
    const Recording& recording = recordings[event.process];
    std::vector<Track*> changed = {&total};
    const auto change = [&](StackId stack, const Live& to) {
      auto& [track, from] = last[event.process][stack];
      if (!track) track = &sites[{report.site_stacks[event.process].at(stack), recording.sites.at(stack).object}];
      for (Track* affected : {&total, track}) {
        affected->Change(from, to);
        if (!event.sample) affected->Leave(from);
      }
      from = to;
      changed.push_back(track);
    };
    if (event.sample) {
      for (const auto& [stack, count, bytes, floor] : event.sample->sites)
        change(static_cast<StackId>(stack), {count, bytes});
    } else {
      for (const auto& [stack, site] : recording.sites) change(stack, {});
    }
    for (Track* track : changed) track->Observe(event.ms / chart.step_ms);
  }
  chart.total = total.Finish("object", kNoStack);
  for (auto& [site, track] : sites) chart.series.push_back(track.Finish(site.second, site.first));
  return chart;
}

}  // namespace clsan
