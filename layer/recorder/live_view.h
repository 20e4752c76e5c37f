#pragma once

#include <set>
#include <unordered_set>

#include "report/recording.h"

namespace clsan {

// Picks what goes on the board. It has no use for the past, so it does not fill up however long the process runs.
class LiveView {
 public:
  // After `recording` has taken it in.
  void Show(const Record& record, const Recording& recording);

  // When it is first raised, and at each repeat.
  void Show(uint32_t id, const Finding& finding);

 private:
  void ShowStack(StackId id);
  void ShowGrowth(const SampleRecord& sample, const Recording& recording);

  std::unordered_set<uint32_t> frames_;
  std::unordered_set<uint32_t> findings_;
  std::set<StackId> growing_;
};

}  // namespace clsan
