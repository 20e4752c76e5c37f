#pragma once

#include "checks/loans/loan.h"

namespace clsan::loans {

// The loans that have not ended. All of it needs the Lock.
class Book {
 public:
  // Has its freeing seen, if that is possible.
  static void Lend(Loan& loan);

  // OpenCL may write it until it ends.
  void ListAsWritten(Loan& loan);

  // It ends when the program has waited for its uses.
  void Open(Lock& lock, Loan& loan);
  void End(Lock& lock, Loan& loan);
  void MarkWaitedIn(Lock& lock, const Context& context);

  // In a forked child, where the parent's commands never end.
  void Abandon(Lock& lock);

  // Takes a snapshot of an upload's source, to compare when it ends, unless OpenCL itself may change that.
  void WatchSource(Lock& lock, const Command& command, Loan& loan);
  void DropSnapshot(Loan& loan);
  void DropSnapshotsIn(Extent range);
  void StopWatchingUploads();

 private:
  void EndWhenIdle(Lock& lock, Loan& loan);

  std::list<Ref<Loan>> open_;
  IntervalMap<Loan> written_;
  IntervalMap<Loan> sources_;
  PendingUses forgotten_;
  bool watches_uploads_ = true;
};

}  // namespace clsan::loans
