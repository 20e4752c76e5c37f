#pragma once

#include "checks/kernels/checked_kernel.h"

namespace clsan::kernels {

// Tells the report which kernels were checked, and why the others were not.

void NoteCheckedKernel(Lock& lock, const KernelInfo& kernel, const CheckedKernel& checked,
                       const proof::Verdict& verdict);
void NoteUncheckedKernel(Lock& lock, const KernelInfo& kernel, const Refusal& refusal);
// Of what the detectors look for.
void NoteUncheckedPart(Lock& lock, const KernelInfo& kernel, const std::string& reason);
void CountCheckedLaunches(Lock& lock, uint64_t count, bool are_proved);

}  // namespace clsan::kernels
