#pragma once

#include <string>

#include "core/ledger/object.h"
#include "core/source/kernel_info.h"

// The findings for a handle that should not have been used. Each raises its finding.
namespace clsan {

void ReportOverRelease(Lock& lock, const Object& object, const char* call, StackId site);
void ReportUseAfterRelease(Lock& lock, const Object& object, const char* call, StackId site);
void ReportDeadArgument(Lock& lock, const Object& object, const KernelInfo& kernel, uint32_t argument, StackId site);
void ReportInteriorFree(Lock& lock, const Object& object, size_t offset, const char* call, StackId site);
void ReportWrongType(Lock& lock, const Object& object, HandleType expected, const char* call, StackId site);

}  // namespace clsan
