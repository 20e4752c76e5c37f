#pragma once

#include "spirv/module.h"

// Where things lie in memory, by the rules of OpenCL C.
namespace clsan::rewriter::spirv {

// With its padding. Zero for a type that has none.
uint64_t SizeOf(const Module& module, Id type);
uint64_t AlignmentOf(const Module& module, Id type);
// The bytes that a load or a store touches. A 3-vector has room for four.
uint64_t StoredSizeOf(const Module& module, Id type);

// The elements of a vector, or else the type itself.
struct Lanes {
  static Lanes Of(const Module& module, Id type);

  Id type;
  uint32_t count;
  uint64_t size;  // Of one.
  bool are_floats;
};

bool ContainsFloat(const Module& module, Id type);

// What an access chain adds to its base.
struct Steps {
  struct Step {
    Id index;  // It is signed.
    uint64_t stride;
    uint64_t span;  // The bytes of the array that it counts in, or zero.
  };

  static Steps Of(const Module& module, const Instruction& chain, Id base_type);

  uint64_t constant = 0;
  std::vector<Step> variable{};
};

bool IsAccessChain(const Instruction& instruction);

inline uint64_t LowestBit(uint64_t number) { return number & -number; }

}  // namespace clsan::rewriter::spirv
