#include "live_chart.h"

#include <absl/container/flat_hash_map.h>
#include <algorithm>

namespace clsan {
namespace {

constexpr size_t kMostSteps = 200;
constexpr size_t kLargestShown = 8;  // By bytes, and again by count.

struct Point {
  size_t step;
  uint64_t count;
  uint64_t bytes;
};

// Calls `visit` with the report's stack, the type and the points of each site of each process.
void ForEachSite(const std::vector<Recording>& recordings, const Report& report, uint64_t step_ms, auto visit) {
  for (size_t process = 0; process < recordings.size(); ++process) {
    absl::flat_hash_map<StackId, std::vector<Point>> points;
    for (const SampleRecord& sample : recordings[process].samples) {
      for (const auto& [stack, count, bytes, floor] : sample.sites)
        points[static_cast<StackId>(stack)].push_back({sample.ms / step_ms, count, bytes});
    }
    for (const auto& [stack, of_site] : points)
      visit(report.site_stacks[process].at(stack), recordings[process].sites.at(stack).object, of_site);
  }
}

void Add(LiveChart::Series& series, const std::vector<Point>& points) {
  Point last{};
  auto next = points.begin();
  for (size_t step = 0; step < series.counts.size(); ++step) {
    Point peak = last;
    for (; next != points.end() && next->step <= step; last = *next++)
      peak = {step, std::max(peak.count, next->count), std::max(peak.bytes, next->bytes)};
    series.counts[step] += peak.count;
    series.bytes[step] += peak.bytes;
  }
}

}  // namespace

LiveChart BuildLiveChart(const std::vector<Recording>& recordings, const Report& report) {
  uint64_t last_ms = 0;
  for (const Recording& recording : recordings) {
    for (const SampleRecord& sample : recording.samples) last_ms = std::max(last_ms, sample.ms);
  }
  LiveChart chart{last_ms / kMostSteps + 1, {}};
  const std::vector<uint64_t> zeros(last_ms / chart.step_ms + 2);  // One more, for what is left at the end.

  std::map<StackId, Point> peaks;
  ForEachSite(recordings, report, chart.step_ms,
              [&](StackId stack, const std::string&, const std::vector<Point>& points) {
                Point& peak = peaks[stack];
                for (const Point& point : points)
                  peak = {0, std::max(peak.count, point.count), std::max(peak.bytes, point.bytes)};
              });
  std::vector<std::pair<StackId, Point>> ranked(peaks.begin(), peaks.end());
  absl::flat_hash_map<StackId, size_t> shown;
  for (const auto measure : {&Point::bytes, &Point::count}) {
    std::stable_sort(ranked.begin(), ranked.end(),
                     [&](const auto& a, const auto& b) { return a.second.*measure > b.second.*measure; });
    for (size_t i = 0; i < std::min(ranked.size(), kLargestShown); ++i)
      shown.try_emplace(ranked[i].first, shown.size());
  }
  chart.series.resize(shown.size() + (shown.size() < ranked.size() ? 1 : 0), {"", kNoStack, zeros, zeros});

  ForEachSite(recordings, report, chart.step_ms,
              [&](StackId stack, const std::string& object, const std::vector<Point>& points) {
                const auto own = shown.find(stack);
                LiveChart::Series& series = own != shown.end() ? chart.series[own->second] : chart.series.back();
                if (own != shown.end()) std::tie(series.object, series.stack) = std::tie(object, stack);
                Add(series, points);
              });
  return chart;
}

}  // namespace clsan
