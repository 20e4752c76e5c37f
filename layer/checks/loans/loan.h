#pragma once

#include <list>

#include "core/host_ranges.h"
#include "core/order/wait_notice.h"
#include "core/snapshot.h"

namespace clsan::loans {

// Host memory or SVM that OpenCL may still use. What the program has waited for decides when a loan ends, so no finding
// depends on the driver's timing. Its range is empty for SVM and USM.
struct Loan : HostRange {
  void NoteUser(const char* function, StackId at, const Launch* launch);

  HostRegion certain;  // The range has the gaps between rows too, and a driver's padding of an image.
  Ref<Memory> memory;  // The object that is stored there, or else the other end of the transfer.
  bool is_storage = false;
  bool is_written = false;
  bool ended = false;
  PendingUses uses;

  // The latest use.
  const char* call = "";
  StackId site = kNoStack;
  Ref<const KernelInfo> kernel;

  Snapshot source;
  StackId freed = kNoStack;
  Extent unmapped;             // Pages that have gone back to the system.
  std::shared_ptr<void> kept;  // The memory, once the program has freed it.

  // Its places in the book.
  IntervalMap<Loan>::Entry among_written;
  IntervalMap<Loan>::Entry among_sources;
  std::optional<std::list<Ref<Loan>>::iterator> among_open;
  WaitNotice last_use;
};

// Each raises its finding.
void ReportFreedEarly(const Loan& loan, StackId site);
void ReportUseAfterFree(const Loan& loan);
void ReportChangedSource(const Loan& loan, const Damage& change);

}  // namespace clsan::loans
