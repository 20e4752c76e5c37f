#pragma once

#include "core/command.h"
#include "support/signal_chain.h"

namespace clsan::downloads {

// The pages that hold nothing else of the program's.
Extent PagesWithin(Extent bytes);

// A non-blocking read that the driver makes into a block of clsan's, while the whole pages of its real destination are
// protected. A byte is delivered once the read has ended and its page is open.
//
// The program's waits, the driver's callback and the fault handler all come here, so it has a mutex of its own.
class StagedDownload : public RefCounted {
 public:
  // A touch adds its own site and words to `finding`.
  StagedDownload(Extent destination, Finding finding);

  // False unless it is ordinary memory: private, writable, and not this thread's stack.
  bool Protect(Lock& lock);
  bool HasOpenEdges() const { return destination.begin < pages_.begin || pages_.end < destination.end; }
  // From the destination to the block.
  ptrdiff_t Shift() const { return static_cast<ptrdiff_t>(block_start_ - destination.begin); }

  // Gives up watching. False if that was done before.
  bool Open();
  // The driver's word that the block is filled.
  void Ended();
  // The same from the program's wait, which delivers all before the program can look.
  void Waited();
  // The driver has refused or failed it.
  void Discard();

  // Opens it for a command that follows it and uses the destination. Returns an event for that command to wait for, or
  // null if all is delivered. Not under the Lock.
  SharedEvent Delivery(cl_context context);

  const Extent destination;
  // Under the Lock.
  Ticket ticket;
  bool was_refused = false;

 private:
  static bool OnFault(int signal, siginfo_t* info, void* context, SignalStage stage);
  void ReportTouch(uintptr_t address, const ucontext_t& context) const;
  // Makes a change under the mutex, and delivers what then can be.
  void Update(absl::FunctionRef<void()> change);
  void OpenPages();
  void Deliver();

  const Extent pages_;
  const std::unique_ptr<char[]> block_;
  const uintptr_t block_start_;
  const Finding finding_;

  bool is_protected_ = false;
  bool has_ended_ = false;
  bool has_edges_ = false;  // The parts outside the pages are delivered,
  bool has_pages_ = false;  // and the rest.
  SharedEvent delivery_;
};

}  // namespace clsan::downloads
