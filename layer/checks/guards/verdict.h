#pragma once

#include "checks/guards/inspections.h"

namespace clsan::guards {

// Compares the bands that a check read with their patterns. On damage it raises a finding, asks for the bands to be
// written again, and has every suspect watched.
void Judge(Inspection& inspection);

// For memory that the host can read and that no command is using: looks at its bands where they are.
void JudgeInPlace(Lock& lock, const Ref<Guard>& guard);

// Whether the kernel has been a suspect, and so is checked at every launch. Under either lock.
bool IsWatched(const KernelInfo& kernel);

}  // namespace clsan::guards
