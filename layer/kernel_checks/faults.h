#pragma once

#include <span>
#include "kernel_checks/logbook.h"

namespace clsan::kernel_checks {

// Raises a finding for each slot of a logbook that is in use.
void ReportFaults(Lock& lock, const LaunchFacts& launch, std::span<const uint32_t> words);

}  // namespace clsan::kernel_checks
