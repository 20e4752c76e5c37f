#pragma once

#include <span>

#include "checks/kernels/fault_buffer.h"

namespace clsan::kernels {

// Raises a finding for each slot of a fault buffer that is in use.
void ReportFaults(Lock& lock, const FaultBuffer& fault_buffer, std::span<const uint32_t> words);

}  // namespace clsan::kernels
