#pragma once

#include <atomic>
#include <vector>

#include "objects/records.h"

namespace clsan::host {

// Where each loan lies, for the interposed free, realloc and munmap. Those run on any thread and under any lock, so
// this has a mutex of its own, under which nothing is allocated, freed or called.

void EnterRange(Extent range, const Ref<Loan>& loan);
void RemoveRange(uintptr_t start, const Loan* loan);

// The free tests this first, and in place: a sanitizer's runtime calls it before instrumented code can run.
inline constinit std::atomic<size_t> lent_ranges = 0;

// Seldom takes a lock.
std::vector<Ref<Loan>> LoansStartingIn(Extent block);

std::vector<Ref<Loan>> LoansOverlapping(Extent pages);

// In a forked child.
void ForgetRanges();

}  // namespace clsan::host
