#pragma once

#include "spirv/body.h"

namespace clsan::rewriter::spirv {

// Replaces loads of integers, pointers and handles from private variables by the values that were stored. Unoptimized
// code keeps everything in such variables, and a pointer that stayed there would lose its object. Floats are left
// alone: with them in registers, a driver might fuse other operations than it does in the original.
void ForwardPrivateValues(Body& body);

// By the id of a load, which bytes of a structure that the kernel takes by value it gives, unchanged.
struct ArgumentBytes {
  uint32_t index;
  uint64_t offset;
};
std::unordered_map<Id, ArgumentBytes> FindArgumentLoads(Body& body);

}  // namespace clsan::rewriter::spirv
