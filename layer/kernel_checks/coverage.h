#pragma once

#include <span>
#include <string>
#include "kernel_checks/protocol.h"
#include "objects/records.h"

namespace clsan::kernel_checks {

// Tells the report which kernels were checked, and why the others were not.

void NoteCheckedLaunch(Lock& lock, const KernelInfo& kernel, std::span<const Ref<const Rewritten>> units);
void NoteUncheckedLaunch(Lock& lock, const KernelInfo& kernel, const std::string& reason, const char* remedy);

}  // namespace clsan::kernel_checks
