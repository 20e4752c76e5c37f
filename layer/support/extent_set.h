#pragma once

#include <map>
#include <vector>

#include "support/extent.h"

namespace clsan {

// A set of bytes. Past `kMostRuns` it fills in all gaps, so it may come to hold more than was added.
class ExtentSet {
 public:
  static constexpr size_t kMostRuns = 4096;

  void Add(Extent added) {
    if (added.Empty()) return;
    for (auto run = ends_.lower_bound(added.begin); run != ends_.end() && run->second <= added.end;
         run = ends_.erase(run))
      added.Cover({run->second, run->first});
    ends_[added.end] = added.begin;
    if (ends_.size() > kMostRuns) ends_ = {{ends_.rbegin()->first, ends_.begin()->second}};
  }

  bool Empty() const { return ends_.empty(); }

  bool Contains(Extent extent) const {
    const auto run = ends_.lower_bound(extent.end);
    return extent.Empty() || (run != ends_.end() && run->second <= extent.begin);
  }

  std::vector<Extent> Runs() const {
    std::vector<Extent> runs;
    runs.reserve(ends_.size());
    for (const auto& [end, begin] : ends_) runs.push_back({begin, end});
    return runs;
  }

 private:
  std::map<size_t, size_t> ends_;  // Each run's start, by its end.
};

}  // namespace clsan
