#pragma once

#include "checks/kernels/protocol.h"
#include "spirv/body.h"

namespace clsan::rewriter::spirv {

// What an instruction does through one of its pointers, or to an image.
struct Access {
  enum class Form { kPlain, kSecondResult, kAsynchronous, kPixel };

  Id pointer = 0;  // Or the image.
  int mode = 0;
  Deed deed = Deed::kOther;
  uint64_t size = 0;
  uint64_t alignment = 1;
  proof::Coverage coverage = proof::Coverage::kEveryByte;
  Form form = Form::kPlain;
  Id value = 0;  // That is stored.
  Id count = 0;  // It is so many times `size`, if that is not constant.
  Id index = 0;  // Of vload and vstore, which count in `stride` bytes.
  uint64_t stride = 0;
  Id element_stride = 0;  // Of an asynchronous copy's end in global memory.
  Id coordinates = 0;
  Id sampler = 0;
};

struct Accesses {
  static Accesses Of(const Body& body, const Instruction& instruction);

  std::vector<Access> list{};
  std::string gap{};  // If it may use memory in a way that clsan does not know.
};

// Whether it is that one of OpenCL's built-in functions.
bool IsBuiltinCall(const Module& module, const Instruction& instruction, uint32_t function);
// A barrier, or a function of a work-group or a sub-group. Its first operand is the scope.
bool HasExecutionScope(const Instruction& instruction);
// One of a vendor's, which has no scope.
bool IsSubGroupFunction(const Instruction& instruction);

}  // namespace clsan::rewriter::spirv
