#pragma once

#include "checks/kernels/fault_entries.h"

namespace clsan::kernels {

// Whether a launch's other faults may only follow from a divergent barrier.
enum class Explained { kNone, kAll };

// Raises the findings of the detectors, and lists what they were unsure of.
Explained ReportEvents(Lock& lock, const FaultBuffer& fault_buffer, Words log, std::span<const Fault> faults);

// For the files beside this one. Null if no site has the tag.
const AccessSite* SiteWithTag(const LaunchFacts& launch, const Fault& fault, bool (*is_candidate)(const AccessSite&));

// Returns whether there are any.
bool ReportRaces(Lock& lock, const LaunchFacts& launch, Words log, std::span<const Fault> faults);
// Returns whether any was used.
bool ReportUndefinedValues(Lock& lock, const LaunchFacts& launch, std::span<const Fault> faults);
// What is undefined in the launch's buffers may come of a fault that has been reported.
void ExcuseUndefinedValues(Lock& lock, const LaunchFacts& launch);

}  // namespace clsan::kernels
