#pragma once

#include <chrono>
#include <set>
#include <utility>
#include <vector>

#include "report/recording.h"

namespace clsan {

// The spans that are open, and the findings of each. Tests may run before the first OpenCL call, and so before there is
// a recording to write them to.
class SpanLog {
 public:
  void Enter(const std::string& label, bool is_test) {
    open_.push_back({{is_test ? ++tests_ : 0, label}});
    if (is_test) unwritten_.push_back(open_.back().record);
  }

  // Returns the ids of its findings.
  std::set<uint32_t> Leave() {
    if (open_.empty()) return {};
    Open span = std::move(open_.back());
    open_.pop_back();
    span.record.ended = true;
    span.record.ms = static_cast<uint64_t>((Clock::now() - span.start) / std::chrono::milliseconds(1));
    if (span.record.id != 0) unwritten_.push_back(std::move(span.record));
    return std::move(span.findings);
  }

  std::string Label() const { return open_.empty() ? "" : open_.back().record.label; }

  void AddFinding(uint32_t id) {
    if (!open_.empty()) open_.back().findings.insert(id);
  }

  std::vector<TestRecord> TakeUnwritten() { return std::exchange(unwritten_, {}); }

  // In a forked child. Its findings keep the labels, but the tests are the parent's.
  void ForgetParent() {
    unwritten_.clear();
    for (Open& span : open_) span = {{0, std::move(span.record.label)}};
  }

 private:
  using Clock = std::chrono::steady_clock;

  struct Open {
    TestRecord record;  // Its id is zero unless it is a test.
    Clock::time_point start = Clock::now();
    std::set<uint32_t> findings{};
  };

  std::vector<Open> open_;
  std::vector<TestRecord> unwritten_;
  uint64_t tests_ = 0;
};

}  // namespace clsan
