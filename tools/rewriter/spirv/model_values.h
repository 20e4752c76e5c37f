#pragma once

#include <functional>

#include "spirv/survey.h"

namespace clsan::rewriter::spirv {

// Writes a model's instructions for values, accesses and conditions. The loops and blocks round them are in model.cpp.
class ModelValues {
 public:
  using Operand = proof::Operand;
  using Arm = std::function<void()>;

  explicit ModelValues(const Survey& survey);

  Operand Emit(proof::Instruction instruction);
  // Runs `inside` within a kBlock or a kLoop, and gives it the place of that.
  void Enclose(proof::Op op, const std::function<void(Operand)>& inside);
  void Leave(Operand block) { Emit({.op = proof::Op::kLeave, .index = block}); }
  void If(Operand truth, const Arm& yes, const Arm& no);
  // The prover learns more from the parts of a condition than from its value.
  void Choose(Id condition, const Arm& yes, const Arm& no);

  // Any that is no label, phi or branch.
  void Take(const Instruction& one);
  Operand ValueOf(Id id);
  Operand Constant(int64_t number, proof::Type type) {
    return Emit({.op = proof::Op::kConstant, .type = type, .number = number});
  }
  Operand Apply(proof::Op op, bool is_signed, Operand left, Operand right);
  // Empty unless `op` compares integers.
  std::optional<Operand> Compare(spv::Op op, Operand left, Operand right);

  // A phi is a variable.
  bool IsModelled(Id value) const { return TypeOf(value).bits != 0; }
  void Set(Id phi, Operand value);
  Operand Get(Id phi);
  void Define(Id id, Operand value) { values_[id] = value; }

  proof::Function function;

 private:
  proof::Type TypeOf(Id value) const;
  Operand Undefined(Id value) { return Emit({.op = proof::Op::kUndefined, .type = TypeOf(value)}); }
  Operand Convert(Operand value, proof::Type type);
  Operand Offset(Operand pointer, Operand count, uint64_t stride);
  int64_t VariableFor(Id phi);
  void Test(Id condition, Operand yes, Operand no, int depth);
  void TakeAccess(const Site& site);
  Operand Evaluate(const Instruction& one);
  std::optional<Operand> Arithmetic(const Instruction& one);
  std::optional<Operand> BuiltinCall(const Instruction& one);
  Operand Loaded(const Instruction& load, uint64_t offset, Id value);

  const Survey& survey_;
  const Body& body_;
  const Module& module_;
  std::unordered_map<Id, Operand> values_;
  std::unordered_map<Id, int64_t> variables_;
};

}  // namespace clsan::rewriter::spirv
