#pragma once

#include <span>
#include <string>

#include "checks/kernels/protocol.h"
#include "core/ledger/records.h"

namespace clsan::kernels {

// Tells the report which kernels were checked, and why the others were not.

void NoteCheckedLaunch(Lock& lock, const KernelInfo& kernel, std::span<const std::shared_ptr<const Rewritten>> units);
void NoteUncheckedLaunch(Lock& lock, const KernelInfo& kernel, const std::string& reason, const char* remedy);

}  // namespace clsan::kernels
