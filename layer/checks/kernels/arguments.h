#pragma once

#include "checks/kernels/fault_buffer.h"
#include "checks/kernels/proof/prover.h"
#include "recorder/unchecked.h"

// What a kernel's arguments are to the prover, and to a checked copy. The two must agree.
namespace clsan::kernels {

// Asks the driver what the functions below need of it. Not under the Lock.
void LearnSamplers(const Kernel& kernel, const KernelDescription& description);

proof::ArgumentFacts DescribeMemory(const Memory& memory, size_t offset, bool with_access_flags);
proof::ArgumentFacts DescribeLocal(const Context& context, const BoundedParameter& parameter, size_t size);
// `parameter` is null for a scalar.
proof::ArgumentFacts DescribeArgument(const Kernel& kernel, uint32_t index, const BoundedParameter* parameter);
uint64_t DigestOf(const proof::ArgumentFacts& argument);

// Gives the copy the program's arguments, and a region for each that has one; all without limits if `facts` is null.
bool SetArguments(const Kernel& kernel, const KernelDescription& description, cl_kernel copy, LaunchFacts* facts,
                  SkipSet& skips);
bool SetFaultBuffer(const Kernel& kernel, cl_kernel copy, cl_mem buffer, cl_uint launch);

// The allocations in which pointers are looked up. It is made anew only after ForgetAllocations.
std::shared_ptr<const AllocationTable> AllocationsFor(const Kernel& kernel);
void ForgetAllocations(Lock& lock, const Context& context);

}  // namespace clsan::kernels
