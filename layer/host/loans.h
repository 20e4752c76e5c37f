#pragma once

#include "objects/submission.h"

namespace clsan::host {

// Host memory and SVM that OpenCL may still use. What the program has waited for decides when a loan ends, so no
// finding depends on the driver's timing.

// The object is SVM or USM, or lives in the program's memory.
void LendStorage(Lock& lock, Memory& memory);
// It has died, but its commands may still be running.
void EndStorage(Lock& lock, Memory& memory);

// Before the driver sees a command: the loans that it would start. Reports the use of storage that has been freed.
std::vector<Ref<Loan>> PrepareLoans(Lock& lock, Submission& submission);
void StartLoans(Lock& lock, Submission& submission, const std::vector<Ref<Loan>>& loans, const Ticket& ticket);

// OpenCL may write this host memory until the command has ended, as in a map or an unmap.
void ExpectWrites(Lock& lock, Extent range, const Ticket& ticket);

// The program has learnt that commands have ended. Call it before the program can act on that.
void ReturnLoans(Lock& lock);

// The context has been destroyed, so all of its commands have ended.
void ReturnLoansOf(Lock& lock, const Context& context);

// A native kernel, or one that is given a host pointer, may write anywhere and in step with the queue.
void StopWatchingUploads(Lock& lock);

// The program frees SVM or USM. If it is in use this reports that, and keeps the allocation until it no longer is.
void FreeAllocation(Lock& lock, Call& call, Memory& memory, bool call_waits);

// The program frees a heap block in which these loans start. Returns true if the free is put off: `release` then runs
// when the last of them ends.
bool PutOffFree(Call& call, void* block, const std::vector<Ref<Loan>>& loans, void (*release)(void*));

// The same for pages that the program unmaps, in which these loans lie.
bool PutOffUnmap(Call& call, Extent pages, const std::vector<Ref<Loan>>& loans, int (*release)(void*, size_t));

// The program gives mapped memory back to the driver, which knows when it may free that.
void IgnoreFreesIn(Extent mapped);

enum class FreesSeen { kNone, kNotDelete, kAll };
void SetFreesSeen(FreesSeen seen);

// In a forked child.
void ForgetLoans();

}  // namespace clsan::host
