#include "checks/loans/book.h"

#include "core/ledger/allocations.h"

namespace clsan::loans {
namespace {

// For a program that never waits.
constexpr size_t kMostOpen = 1 << 16;

}  // namespace

void Book::Lend(Loan& loan) {
  if (frees_seen == FreesSeen::kNone) return NoteSkip(Skip::kFreeNotSeen);
  if (frees_seen == FreesSeen::kNotDelete) NoteSkip(Skip::kDeleteNotSeen);
  loan.Watch();
}

void Book::ListAsWritten(Loan& loan) {
  if (!loan.among_written.Listed() && !loan.range.Empty()) written_.Insert(loan.among_written, loan.range, loan);
}

void Book::Open(Lock& lock, Loan& loan) {
  loan.among_open = open_.emplace(open_.end(), &loan);
  if (loan.is_written) ListAsWritten(loan);
  if (!loan.source.Empty()) sources_.Insert(loan.among_sources, loan.range, loan);
  EndWhenIdle(lock, loan);
  if (open_.size() <= kMostOpen) return;
  Loan& oldest = *open_.front();
  NoteSkip(Skip::kTooManyLoans);
  for (const Ticket& use : oldest.uses.Tickets()) forgotten_.Add(lock, use);
  if (oldest.kept) new std::shared_ptr<void>(oldest.kept);  // Nothing will tell when it is safe to free.
  End(lock, oldest);
}

void Book::EndWhenIdle(Lock& lock, Loan& loan) {
  if (loan.ended) return;
  if (!loan.uses.Idle(lock)) {
    return loan.last_use.Set(lock, loan.uses.Tickets().back(),
                             [this, due = Ref<Loan>(&loan)](Lock& later) { EndWhenIdle(later, *due); });
  }
  // Under the Lock, so that no other thread can learn of the end and reuse the memory before it has been compared.
  if (const auto change = loan.source.Empty() || Blind() ? std::nullopt : loan.source.Changes())
    ReportChangedSource(loan, *change);
  End(lock, loan);
}

void Book::End(Lock& lock, Loan& loan) {
  const Ref<Loan> until_done = &loan;
  loan.ended = true;
  loan.last_use.Cancel(lock);
  DropSnapshot(loan);
  written_.Erase(loan.among_written);
  if (const auto place = std::exchange(loan.among_open, std::nullopt)) open_.erase(*place);
  if (!loan.range.Empty()) loan.Unwatch();
  loan.kept.reset();
}

void Book::MarkWaitedIn(Lock& lock, const Context& context) {
  for (const Ref<Loan>& loan : open_) {
    if (loan->memory && loan->memory->context == &context) loan->uses.MarkAllWaited(lock);
  }
}

void Book::Abandon(Lock& lock) {
  while (!open_.empty()) {
    Loan& loan = *open_.front();
    if (loan.kept) new std::shared_ptr<void>(loan.kept);  // It may be the driver's to free.
    End(lock, loan);
  }
}

void Book::WatchSource(Lock& lock, const Command& command, Loan& loan) {
  // Another command of the same replay may write it.
  if (command.position.gated || command.is_replay || !watches_uploads_ || Blind())
    return NoteSkip(Skip::kUploadNotWatched);
  Snapshot source = Snapshot::Take(lock, loan.certain, loan.site, loan.memory.get());
  if (!source.Empty() && (!forgotten_.Idle(lock) || written_.Find(loan.range) ||
                          FindAllocation(lock, reinterpret_cast<void*>(loan.certain.start))))
    return NoteSkip(Skip::kUploadNotWatched);
  if (!source.IsWhole()) NoteSkip(Skip::kUploadSampled);
  loan.source = std::move(source);
}

void Book::DropSnapshot(Loan& loan) {
  sources_.Erase(loan.among_sources);
  loan.source = {};
}

void Book::DropSnapshotsIn(Extent range) {
  while (Loan* loan = sources_.Find(range)) {
    DropSnapshot(*loan);
    NoteSkip(Skip::kUploadNotWatched);
  }
}

void Book::StopWatchingUploads() {
  watches_uploads_ = false;
  DropSnapshotsIn({0, SIZE_MAX});
}

}  // namespace clsan::loans
