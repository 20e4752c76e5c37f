#include "model/lowering.h"

namespace clsan::rewriter {

proof::Operand Lowering::Emit(proof::Instruction instruction) {
  function_.code.push_back(instruction);
  return static_cast<Operand>(function_.code.size() - 1);
}

proof::Operand Lowering::Emit(Op op, proof::Type type, Operand a, Operand b) {
  return Emit({.op = op, .type = type, .a = a, .b = b});
}

proof::Operand Lowering::Constant(proof::Type type, int64_t number) {
  return Emit({.op = Op::kConstant, .type = type, .number = number});
}

proof::Operand Lowering::Convert(Operand value, proof::Type type) {
  return TypeOf(value) == type ? value : Emit(Op::kConvert, type, value);
}

proof::Operand Lowering::Offset(Operand pointer, Operand count, int64_t stride) {
  const proof::Type type = TypeOf(pointer);
  return Emit({.op = Op::kOffset, .type = type, .a = pointer, .b = Convert(count, type), .number = stride});
}

proof::Operand Lowering::Not(Operand value) { return Emit(Op::kEqual, kInt, value, Constant(TypeOf(value), 0)); }

void Lowering::If(Operand condition, Body then, Body otherwise) {
  const Operand start = Emit(Op::kIf, {}, condition);
  then();
  function_.code[start].number = std::ssize(function_.code);
  otherwise();
  function_.code[start].index = std::ssize(function_.code);
}

void Lowering::Block(Operand& label, Body body) {
  const Operand outer = std::exchange(label, Emit(Op::kBlock, {}));
  body();
  function_.code[std::exchange(label, outer)].index = std::ssize(function_.code);
}

void Lowering::Leave(Operand label) {
  is_opaque_ = is_opaque_ || label == proof::kNoOperand;
  Emit({.op = Op::kLeave, .index = label});
}

Lanes Lowering::NewVariables(clang::QualType type) {
  Lanes variables(LaneCount(type));
  for (Operand& variable : variables) {
    variable = static_cast<Operand>(function_.variables.size());
    function_.variables.push_back(LaneType(type));
  }
  return variables;
}

Lanes Lowering::Get(const Lanes& variables) {
  Lanes values;
  for (const Operand variable : variables)
    values.push_back(Emit({.op = Op::kGet, .type = function_.variables[variable], .index = variable}));
  return values;
}

// Without values, they become undefined.
void Lowering::Set(const Lanes& variables, const Lanes& values) {
  for (size_t i = 0; i < variables.size(); ++i) {
    const proof::Type type = function_.variables[variables[i]];
    const Operand value = values.size() == variables.size() ? Convert(values[i], type) : Emit(Op::kUndefined, type);
    Emit({.op = Op::kSet, .a = value, .index = variables[i]});
  }
}

unsigned Lowering::LaneCount(clang::QualType type) const {
  constexpr unsigned kMostLanes = 4;  // Wider vectors hold data, and not coordinates.
  if (const auto* vector = type->getAs<clang::VectorType>())
    return vector->getNumElements() <= kMostLanes ? LaneCount(vector->getElementType()) * vector->getNumElements() : 0;
  return type->isPointerType() || type->isImageType() || type->isSamplerT() ||
         (type->isIntegerType() && ast_.getTypeSize(type) <= kLong.bits);
}

proof::Type Lowering::LaneType(clang::QualType type) const {
  if (const auto* vector = type->getAs<clang::VectorType>()) return LaneType(vector->getElementType());
  if (type->isSamplerT()) return kInt;
  const bool is_number = type->isIntegerType();
  return {static_cast<uint8_t>(ast_.getTypeSize(is_number ? type : ast_.VoidPtrTy)),
          !is_number || type->isSignedIntegerOrEnumerationType()};
}

Lanes Lowering::Unknown(clang::QualType type, Op op, Operand source) {
  Lanes values(LaneCount(type));
  for (Operand& value : values)
    value = Emit(type->hasIntegerRepresentation() ? op : Op::kUndefined, LaneType(type), source);
  return values;
}

}  // namespace clsan::rewriter
