#pragma once

#include <list>
#include <set>

#include "checks/races/verdict.h"

namespace clsan::races {

// Takes uses that nothing orders to a finding, an entry in `unchecked`, or nothing. Those that need a footprint wait
// until the Lock has been let go.
class Inquiries {
 public:
  // `count` is the number of commands that `later` stands for.
  void Open(Lock& lock, Use later, std::vector<Use> earlier, uint64_t count);

  // Whether there is time to compare a command with this many others.
  bool HasTimeFor(Lock& lock, size_t rivals);

  // Not under the Lock, and nor is the next.
  void Pursue(bool may_use_driver);
  // So that a launch is known before it is compared with others. It never runs the rewriter.
  void SurveyAhead(const LaunchRecord& launch);

  // From now on, where the recorder cannot be reached.
  void DivertFindings(std::vector<Finding>& findings) { diverted_ = &findings; }
  // Lists those that are left as unchecked.
  void Abandon(Lock& lock);

 private:
  struct Inquiry {
    Use later;
    std::vector<Use> earlier;
    uint64_t count;
    uint64_t digest = 0;
    bool needs_idle_driver = false;
    bool has_idle_driver = false;
    bool has_race = false;
  };

  // One that can be pursued now. If there is none, the pursuit is over.
  std::list<Inquiry> TakeNext(bool may_use_driver);
  // Returns whether it is closed. It keeps the uses that a survey may decide, unless it is the last try.
  bool Try(Lock& lock, Inquiry& inquiry, bool is_last_try);
  void Report(Inquiry& inquiry, const Use& earlier, const Verdict& race);
  // These return false if they need an idle driver.
  bool SurveyAll(Inquiry& inquiry, bool driver_is_idle);
  bool Survey(const LaunchRecord& launch, const LaunchShape& shape, bool driver_is_idle);
  bool Pay(Budget::Duration cost);

  std::list<Inquiry> open_;
  std::atomic<size_t> open_count_ = 0;  // With those that a thread has in hand.
  std::atomic<bool> is_pursued_ = false;
  Budget budget_{std::chrono::milliseconds(50), 0.01};
  Budget::Duration debt_{};  // What work has cost is known only afterwards.

  std::vector<Finding>* diverted_ = nullptr;

  // Of the latest command with a race. It counts once for each finding, however many others it races with.
  Ticket reported_ticket_;
  std::set<std::string> reported_;
};

}  // namespace clsan::races
