#pragma once

#include <cstddef>

#include "report/finding.h"
#include "support/clock.h"

namespace clsan {

inline constexpr size_t kDeepestStack = 256;

// Before the first capture.
void SetUpStacks(size_t depth);

// Another library may take its addresses.
void NoteLibraryClosed();

// False if libunwind is not installed; stacks then name only the call.
bool CanUnwind();

// The calling thread's stack, without the frames of clsan, the loader and the C library's start-up code. Equal stacks
// get the same id. `call` must be a string literal.
StackId CaptureStack(const char* call, uint64_t now_ms = CoarseMs());

// The same from inside a handler, for the code that a fault at this instruction has interrupted.
StackId CaptureInterruptedStack(const char* call, uintptr_t instruction);

// Another id for the same stack, and always the same one. Objects are counted by id, and a call may make two kinds.
StackId TwinOf(StackId id);

// With module and offset, not yet symbolized.
Stack DescribeStack(StackId id);

// The same, with each distinct frame under a number.
struct PackedStack {
  const char* call = "";
  std::vector<uint32_t> frames;
};

PackedStack PackStack(StackId id);
Frame DescribeFrame(uint32_t number);

}  // namespace clsan
