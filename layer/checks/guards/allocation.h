#pragma once

#include <absl/functional/function_ref.h>

#include "core/ledger/records.h"

// Which objects get bands, and how wide.
namespace clsan::guards {

// Makes the buffer that `memory` describes, with bands, and sets `memory.padding`. Returns null if it must be a plain
// one; the driver then also decides whether the request is an error.
cl_mem CreatePaddedBuffer(const Ref<Memory>& memory, const void* host_pointer);

// The same for SVM or USM, whose `allocation` it sets too.
void* AllocatePadded(const Ref<Memory>& memory, size_t alignment, const char* copy_name,
                     absl::FunctionRef<void*(size_t)> allocate);

// Whether launches on it are checked by running them on a padded copy.
bool CanHaveStandIn(const Memory& memory);

// Counts a new buffer, SVM or USM as guarded, or else lists it with the reason.
void CountBuffer(Lock& lock, const Memory& memory);

// Moves SVM that is about to lose its bands from the one to the other.
void CountAsUnderBuffer(Lock& lock, const Memory& svm);

}  // namespace clsan::guards
