#pragma once

#include <cstdint>
#include <span>

#include "report/finding.h"

namespace clsan {

// The calling thread's Python frames. They are read from CPython's own structures, without the GIL: only this thread
// changes them, and taking the GIL inside an OpenCL call could deadlock.

struct PythonFrame {
  const char* code;
  int instruction;    // In bytes.
  uint64_t identity;  // Tells code objects apart that have had the same address.
};

// An address inside the interpreter, or null if the process has none.
const void* PythonInterpreter();

// Whether there is one whose structures clsan does not know.
bool PythonIsUnknown();

// Innermost first. Returns how many.
size_t WalkPythonStack(std::span<PythonFrame> frames);

// Only while the frame is still on the stack.
Frame DescribePythonFrame(const PythonFrame& frame);

}  // namespace clsan
