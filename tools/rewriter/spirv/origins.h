#pragma once

#include "checks/kernels/protocol.h"
#include "spirv/forwarding.h"

namespace clsan::rewriter::spirv {

// One step back from a pointer, or from an integer that stands for one.
struct Derivation {
  enum class Kind {
    kParameter,
    kVariable,
    kMember,  // Of a structure that the kernel takes by value.
    kNull,
    kUndefined,
    kUnknown,  // It came from memory.
    kSame,     // As `from`.
    kChain,
    kChoice,
    kComputed,  // From the number of a pointer. It may have been taken to another object.
  };

  Kind kind;
  std::vector<Id> from{};
};

// All the objects that a pointer may be in.
struct Origin {
  // As emitters/prelude.cl has it.
  int Space() const;

  bool needs_look_up = false;
  bool is_unsized = false;
  bool may_be_global = false;  // Or constant.
  bool may_be_local = false;
  bool may_be_private = false;
  bool may_be_variable = false;
};

class Origins {
 public:
  explicit Origins(Body& body) : argument_loads(FindArgumentLoads(body)), body_(body) {}

  Derivation Derive(Id value) const;
  // It notes the members that it comes to.
  Origin Of(Id pointer);
  // The first pointer on the way to this one that has the same alignment. It seldom changes in a loop.
  Id AlignedBase(Id pointer, uint64_t alignment) const;

  const std::unordered_map<Id, ArgumentBytes> argument_loads;
  std::vector<Id> members;  // The loads of those that get a region from the host.

 private:
  bool IsNumberOfPointer(Id value, int depth = 0) const;

  const Body& body_;
};

}  // namespace clsan::rewriter::spirv
