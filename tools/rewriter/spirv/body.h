#pragma once

#include "spirv/layout.h"

namespace clsan::rewriter::spirv {

// The pointer from which casts and access chains lead to another.
struct Address {
  Id root = 0;
  std::optional<int64_t> offset{};  // If it is constant.
  // The least and the greatest that it can be, if each index is into an array and stays within that.
  std::optional<std::pair<int64_t, int64_t>> limits{};
};

// An inlined kernel, with what it takes to follow its values and to add to it.
class Body {
 public:
  Body(Module& module, Function& function) : module(module), function(function), code(function.code) { Reindex(); }

  // After instructions have been removed.
  void Reindex();
  // An OpNop for what is no value.
  const Instruction& Definition(Id id) const;
  const Instruction& TypeOf(Id id) const { return module.Global(Definition(id).type); }
  // Of a pointer.
  uint32_t StorageOf(Id id) const { return TypeOf(id)[0]; }
  // Empty unless it is one.
  std::optional<uint32_t> ParameterIndex(Id id) const;
  Steps StepsOf(const Instruction& chain) const { return Steps::Of(module, chain, Definition(chain[0]).type); }

  // Whether it gives the address in its first operand another type.
  bool IsCast(const Instruction& one) const;
  Address Trace(Id pointer) const;
  // A variable, or a structure that the kernel takes by value. Empty for anything else, or if the size is not known.
  std::optional<uint64_t> SizeOfVariable(Id id) const;
  bool IsWithinVariable(const Address& address, uint64_t size) const;

  // Behind the variables.
  Position Start();
  // The first place where another instruction can use it.
  Position After(Id id);
  Position Insert(Position before, Instruction one);
  void SwapIds(Position one, Position other);
  Id AddVariable(Id type);
  Id AddParameter(Id type);

  Module& module;
  Function& function;
  Code& code;

 private:
  std::unordered_map<Id, Position> positions_;
};

// Adds instructions in front of one.
class Builder {
 public:
  Builder(Body& body, Position before) : body(body), module(body.module), before_(before) {}

  Id Make(spv::Op op, Id type, Operands operands);
  void Do(spv::Op op, Operands operands = {}) { body.Insert(before_, {op, 0, 0, std::move(operands)}); }
  void Label(Id label) { body.Insert(before_, {spv::OpLabel, 0, label}); }

  // These work on 64-bit integers.
  Id Add(Id left, Id right);
  Id Multiply(Id value, uint64_t factor);
  Id Subtract(Id left, Id right) { return Make(spv::OpISub, module.IntType(64), {left, right}); }
  Id Signed(Id integer);
  // Of any scalar or pointer.
  Id Bits(Id value);
  // Of a scalar, itself.
  Id Lane(Id value, uint32_t lane);

  Body& body;
  Module& module;

 private:
  Position before_;
};

// What a load, a store or a copy says of the access at this one of its pointers.
struct MemoryOperands {
  static MemoryOperands Of(const Instruction& access, size_t pointer = 0);

  bool is_volatile = false;
  uint64_t alignment = 1;
};

// Empty if it is not constant.
std::optional<uint64_t> SizeOfCopy(const Body& body, const Instruction& copy);

}  // namespace clsan::rewriter::spirv
