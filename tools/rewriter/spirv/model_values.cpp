#include "spirv/model_values.h"

#include <spirv/unified1/OpenCL.std.h>

namespace clsan::rewriter::spirv {

namespace {

using proof::Op;

constexpr proof::Type kAddress{64, true};
constexpr proof::Type kTruth{32, true};
constexpr int kDeepestCondition = 6;
// A larger one is no sum that the prover could hold.
constexpr uint64_t kLargestStride = uint64_t{1} << 40;

struct Operation {
  Op op;
  bool is_signed = false;
};

struct Comparison {
  Op op;
  bool is_signed;
  bool swaps;
  bool negates;
};

std::optional<proof::WorkItemQuery> QueryFor(spv::BuiltIn built_in) {
  using enum proof::WorkItemQuery;
  static const std::map<spv::BuiltIn, proof::WorkItemQuery> queries = {
      {spv::BuiltInGlobalInvocationId, kGlobalId}, {spv::BuiltInGlobalSize, kGlobalSize},
      {spv::BuiltInGlobalOffset, kGlobalOffset},   {spv::BuiltInWorkDim, kDimensions},
      {spv::BuiltInLocalInvocationId, kLocalId},   {spv::BuiltInWorkgroupSize, kLocalSize},
      {spv::BuiltInWorkgroupId, kGroupId},         {spv::BuiltInEnqueuedWorkgroupSize, kEnqueuedLocalSize},
      {spv::BuiltInNumWorkgroups, kGroupCount}};
  return queries.contains(built_in) ? std::optional(queries.at(built_in)) : std::nullopt;
}

}  // namespace

ModelValues::ModelValues(const Survey& survey) : survey_(survey), body_(survey.body), module_(body_.module) {}

ModelValues::Operand ModelValues::Emit(proof::Instruction instruction) {
  function.code.push_back(instruction);
  return static_cast<Operand>(function.code.size() - 1);
}

void ModelValues::Enclose(Op op, const std::function<void(Operand)>& inside) {
  const Operand at = Emit({.op = op});
  inside(at);
  function.code[at].index = std::ssize(function.code);
}

void ModelValues::If(Operand truth, const Arm& yes, const Arm& no) {
  Enclose(Op::kIf, [&](Operand at) {
    function.code[at].a = truth;
    yes();
    function.code[at].number = std::ssize(function.code);
    no();
  });
}

void ModelValues::Test(Id condition, Operand yes, Operand no, int depth) {
  const Instruction& one = body_.Definition(condition);
  if (one.Is(spv::OpConstantTrue, spv::OpConstantFalse)) return Leave(one.Is(spv::OpConstantTrue) ? yes : no);
  if (one.Is(spv::OpLogicalNot)) return Test(one[0], no, yes, depth);
  if (depth == kDeepestCondition || !one.Is(spv::OpLogicalAnd, spv::OpLogicalOr, spv::OpSelect))
    return If(
        ValueOf(condition), [&] { Leave(yes); }, [&] { Leave(no); });
  const auto first_then = [&](Operand if_false) {
    Enclose(Op::kBlock, [&](Operand if_true) { Test(one[0], if_true, if_false, depth + 1); });
    one.Is(spv::OpLogicalOr) ? Leave(yes) : Test(one[1], yes, no, depth + 1);
  };
  Enclose(Op::kBlock, first_then);
  one.Is(spv::OpLogicalAnd) ? Leave(no) : Test(one.operands.back().word, yes, no, depth + 1);
}

void ModelValues::Choose(Id condition, const Arm& yes, const Arm& no) {
  if (!body_.Definition(condition).Is(spv::OpLogicalAnd, spv::OpLogicalOr, spv::OpLogicalNot, spv::OpSelect))
    return If(ValueOf(condition), yes, no);
  Enclose(Op::kBlock, [&](Operand done) {
    Enclose(Op::kBlock, [&](Operand if_false) {
      Enclose(Op::kBlock, [&](Operand if_true) { Test(condition, if_true, if_false, 0); });
      yes();
      Leave(done);
    });
    no();
  });
}

// SPIR-V's integers have no sign. That is given where it matters, by a conversion that keeps the bits.
proof::Type ModelValues::TypeOf(Id value) const {
  const Instruction& type = body_.TypeOf(value);
  if (type.Is(spv::OpTypePointer, spv::OpTypeImage)) return kAddress;
  if (type.Is(spv::OpTypeBool)) return kTruth;
  const uint32_t bits = module_.BitsOf(type.id);
  return bits % 8 == 0 && bits <= 64 ? proof::Type{static_cast<uint8_t>(bits), true} : proof::Type();
}

ModelValues::Operand ModelValues::Convert(Operand value, proof::Type type) {
  return function.code[value].type == type ? value : Emit({.op = Op::kConvert, .type = type, .a = value});
}

ModelValues::Operand ModelValues::Offset(Operand pointer, Operand count, uint64_t stride) {
  if (stride > kLargestStride) return Emit({.op = Op::kUndefined, .type = kAddress});
  return Emit({.op = Op::kOffset,
               .type = kAddress,
               .a = pointer,
               .b = Convert(Convert(count, {function.code[count].type.bits, true}), kAddress),
               .number = static_cast<int64_t>(stride)});
}

ModelValues::Operand ModelValues::Apply(Op op, bool is_signed, Operand left, Operand right) {
  return Emit({.op = op, .type = {function.code[left].type.bits, is_signed}, .a = left, .b = right});
}

std::optional<ModelValues::Operand> ModelValues::Compare(spv::Op op, Operand left, Operand right) {
  static const std::map<spv::Op, Comparison> comparisons = {
      {spv::OpIEqual, {Op::kEqual, true, false, false}},
      {spv::OpINotEqual, {Op::kEqual, true, false, true}},
      {spv::OpLogicalEqual, {Op::kEqual, true, false, false}},
      {spv::OpLogicalNotEqual, {Op::kEqual, true, false, true}},
      {spv::OpSLessThan, {Op::kLess, true, false, false}},
      {spv::OpSGreaterThan, {Op::kLess, true, true, false}},
      {spv::OpSLessThanEqual, {Op::kLess, true, true, true}},
      {spv::OpSGreaterThanEqual, {Op::kLess, true, false, true}},
      {spv::OpULessThan, {Op::kLess, false, false, false}},
      {spv::OpUGreaterThan, {Op::kLess, false, true, false}},
      {spv::OpULessThanEqual, {Op::kLess, false, true, true}},
      {spv::OpUGreaterThanEqual, {Op::kLess, false, false, true}}};
  if (!comparisons.contains(op)) return std::nullopt;
  const Comparison& how = comparisons.at(op);
  const proof::Type type{function.code[left].type.bits, how.is_signed};
  const Operand truth = Emit({.op = how.op,
                              .type = kTruth,
                              .a = Convert(how.swaps ? right : left, type),
                              .b = Convert(how.swaps ? left : right, type)});
  return how.negates ? Emit({.op = Op::kEqual, .type = kTruth, .a = truth, .b = Constant(0, kTruth)}) : truth;
}

int64_t ModelValues::VariableFor(Id phi) {
  const auto [known, is_new] = variables_.try_emplace(phi, function.variables.size());
  if (is_new) function.variables.push_back(TypeOf(phi));
  return known->second;
}

void ModelValues::Set(Id phi, Operand value) { Emit({.op = Op::kSet, .a = value, .index = VariableFor(phi)}); }

ModelValues::Operand ModelValues::Get(Id phi) {
  return Emit({.op = Op::kGet, .type = TypeOf(phi), .index = VariableFor(phi)});
}

ModelValues::Operand ModelValues::ValueOf(Id id) {
  if (const auto known = values_.find(id); known != values_.end()) return known->second;
  const Instruction& one = body_.Definition(id);
  const proof::Type type = TypeOf(id);
  if (type.bits == 0) return Emit({.op = Op::kUndefined, .type = kAddress});
  if (const std::optional<int64_t> number = module_.ValueOf(id)) return Constant(*number, type);
  if (one.Is(spv::OpConstantTrue, spv::OpConstantFalse)) return Constant(one.Is(spv::OpConstantTrue), type);
  if (const std::optional<uint64_t> size = body_.SizeOfVariable(id); size && *size <= kLargestStride)
    return Emit({.op = Op::kVariableObject, .type = type, .number = static_cast<int64_t>(*size)});
  if (one.Is(spv::OpConstantNull) && module_.IsPointer(one.type)) return Emit({.op = Op::kNull, .type = type});
  const std::optional<uint32_t> index = body_.ParameterIndex(id);
  if (!index || body_.TypeOf(id).Is(spv::OpTypeBool)) return Undefined(id);
  return Emit(
      {.op = module_.BitsOf(one.type) != 0 ? Op::kScalarArgument : Op::kObjectArgument, .type = type, .index = *index});
}

void ModelValues::TakeAccess(const Site& site) {
  const auto mode = static_cast<uint8_t>(site.mode);
  const Operand unknown = Emit({.op = Op::kUndefined, .type = kAddress});
  Operand address = ValueOf(site.pointer);
  if (site.form == Access::Form::kPixel) {
    const Instruction& sampler = body_.Definition(site.sampler);
    const bool is_addressed = sampler.Is(spv::OpConstantSampler) && sampler[0] != spv::SamplerAddressingModeNone;
    Emit({.op = Op::kPixel,
          .mode = mode,
          .a = address,
          .b = is_addressed ? proof::kNoOperand : unknown,
          .index = site.number});
    return;
  }
  if (site.index != 0) address = Offset(address, ValueOf(site.index), site.stride);
  Emit({.op = Op::kAccess,
        .mode = mode,
        .alignment = static_cast<uint16_t>(std::min<uint64_t>(site.alignment, 1 << 15)),
        .is_global = site.origin.Space() == 0,
        .coverage = site.coverage,
        .a = site.count != 0 || site.size > kLargestStride ? unknown : address,
        .b = ValueOf(survey_.origins.AlignedBase(site.pointer, site.alignment)),
        .index = site.number,
        .number = static_cast<int64_t>(site.size)});
}

void ModelValues::Take(const Instruction& one) {
  if (survey_.unseen.contains(&one)) Emit({.op = Op::kUnseen});
  for (const Site& site : survey_.SitesOf(one)) TakeAccess(site);
  if (one.id != 0 && IsModelled(one.id) && !one.Is(spv::OpVariable)) Define(one.id, Evaluate(one));
}

// `value` is the part of the load that starts at `offset`.
ModelValues::Operand ModelValues::Loaded(const Instruction& load, uint64_t offset, Id value) {
  const proof::Type type = TypeOf(value);
  if (module_.BitsOf(body_.TypeOf(value).id) == 0) return Undefined(value);
  if (const auto bytes = survey_.origins.argument_loads.find(load.id); bytes != survey_.origins.argument_loads.end())
    return Emit({.op = Op::kScalarArgument,
                 .type = type,
                 .index = bytes->second.index,
                 .number = static_cast<int64_t>(bytes->second.offset + offset)});
  const std::optional<spv::BuiltIn> built_in = survey_.BuiltInBehind(load[0]);
  if (!built_in) return Emit({.op = Op::kLoad, .type = type, .a = ValueOf(load[0])});
  const std::optional<proof::WorkItemQuery> query = QueryFor(*built_in);
  const std::optional<int64_t> start = body_.Trace(load[0]).offset;
  if (!query || !start || (*start + offset) % sizeof(uint64_t) != 0) return Emit({.op = Op::kUnknown, .type = type});
  const Operand dimension = Constant(static_cast<int64_t>((*start + offset) / sizeof(uint64_t)), kTruth);
  return Convert(
      Emit({.op = Op::kWorkItem, .type = {64, false}, .a = dimension, .index = static_cast<int64_t>(*query)}), type);
}

std::optional<ModelValues::Operand> ModelValues::Arithmetic(const Instruction& one) {
  static const std::map<spv::Op, Operation> operations = {{spv::OpIAdd, {Op::kAdd}},
                                                          {spv::OpISub, {Op::kSubtract}},
                                                          {spv::OpIMul, {Op::kMultiply}},
                                                          {spv::OpUDiv, {Op::kDivide}},
                                                          {spv::OpSDiv, {Op::kDivide, true}},
                                                          {spv::OpUMod, {Op::kRemainder}},
                                                          {spv::OpSRem, {Op::kRemainder, true}},
                                                          {spv::OpShiftLeftLogical, {Op::kShiftLeft}},
                                                          {spv::OpShiftRightLogical, {Op::kShiftRight}},
                                                          {spv::OpShiftRightArithmetic, {Op::kShiftRight, true}},
                                                          {spv::OpBitwiseAnd, {Op::kAnd}},
                                                          {spv::OpBitwiseOr, {Op::kOr}},
                                                          {spv::OpBitwiseXor, {Op::kXor}},
                                                          {spv::OpLogicalAnd, {Op::kAnd}},
                                                          {spv::OpLogicalOr, {Op::kOr}}};
  if (!operations.contains(one.op)) return std::nullopt;
  const auto [op, is_signed] = operations.at(one.op);
  const proof::Type type = TypeOf(one.id);
  // The model's signed arithmetic is undefined where it overflows.
  const bool may_not_wrap = module_.Decoration(one.id, spv::DecorationNoSignedWrap);
  if (op != Op::kShiftLeft && op != Op::kShiftRight)
    return Apply(op, is_signed || may_not_wrap, ValueOf(one[0]), ValueOf(one[1]));
  // A count that is too large gives poison, which the model's shifts do not know.
  const std::optional<int64_t> places = module_.ValueOf(one[1]);
  if (places >= 0 && places < type.bits - 1 && may_not_wrap)
    return Apply(Op::kMultiply, true, ValueOf(one[0]), Constant(int64_t{1} << *places, type));
  const Operand count = Convert(Convert(ValueOf(one[1]), {TypeOf(one[1]).bits, false}), {64, false});
  const auto shift = [&, op = op, is_signed = is_signed] { Set(one.id, Apply(op, is_signed, ValueOf(one[0]), count)); };
  if (may_not_wrap) return Undefined(one.id);
  If(*Compare(spv::OpULessThan, count, Constant(type.bits, kAddress)), shift, [&] { Set(one.id, Undefined(one.id)); });
  return Get(one.id);
}

std::optional<ModelValues::Operand> ModelValues::BuiltinCall(const Instruction& one) {
  using namespace OpenCLLIB;
  const auto is_any = [&](auto... functions) { return (IsBuiltinCall(module_, one, functions) || ...); };
  const bool is_signed = is_any(SMin, SMax, SClamp, SMul24, SMad24);
  const auto of_two = [&](Op op) { return Apply(op, is_signed, ValueOf(one[2]), ValueOf(one[3])); };
  if (is_any(SMin, UMin)) return of_two(Op::kMin);
  if (is_any(SMax, UMax)) return of_two(Op::kMax);
  if (is_any(SClamp, UClamp)) return Apply(Op::kMin, is_signed, of_two(Op::kMax), ValueOf(one[4]));
  if (is_any(SMul24, UMul24)) return of_two(Op::kMultiply24);
  if (is_any(SMad24, UMad24)) return Apply(Op::kAdd, is_signed, of_two(Op::kMultiply24), ValueOf(one[4]));
  return std::nullopt;
}

ModelValues::Operand ModelValues::Evaluate(const Instruction& one) {
  const proof::Type type = TypeOf(one.id);
  if (body_.IsCast(one) || one.Is(spv::OpCopyObject)) return ValueOf(one[0]);
  if (one.Is(spv::OpLoad)) return Loaded(one, 0, one.id);
  if (one.Is(spv::OpCompositeExtract) && body_.TypeOf(one[0]).Is(spv::OpTypeVector)) {
    const Instruction& vector = body_.Definition(one[0]);
    const uint64_t offset = uint64_t{one[1]} * type.bits / 8;
    if (vector.Is(spv::OpLoad)) return Loaded(vector, offset, one.id);
    if (const std::optional<uint32_t> index = body_.ParameterIndex(vector.id))
      return Emit({.op = Op::kScalarArgument, .type = type, .index = *index, .number = static_cast<int64_t>(offset)});
  }
  if (IsAccessChain(one)) {
    const Steps steps = body_.StepsOf(one);
    Operand pointer = Offset(ValueOf(one[0]), Constant(static_cast<int64_t>(steps.constant), kAddress), 1);
    for (const Steps::Step& step : steps.variable) pointer = Offset(pointer, ValueOf(step.index), step.stride);
    return pointer;
  }
  if (one.Is(spv::OpSelect)) {
    Choose(
        one[0], [&] { Set(one.id, ValueOf(one[1])); }, [&] { Set(one.id, ValueOf(one[2])); });
    return Get(one.id);
  }
  if (one.operands.empty() || (!one.Is(spv::OpExtInst) && !IsModelled(one[0]))) return Undefined(one.id);
  if (one.Is(spv::OpUConvert, spv::OpSConvert) && !module_.Decoration(one.id, spv::DecorationSaturatedConversion))
    return Convert(Convert(ValueOf(one[0]), {TypeOf(one[0]).bits, one.Is(spv::OpSConvert)}), type);
  if (one.Is(spv::OpLogicalNot)) return *Compare(spv::OpIEqual, ValueOf(one[0]), Constant(0, kTruth));
  if (one.Is(spv::OpSNegate)) return Apply(Op::kSubtract, true, Constant(0, type), ValueOf(one[0]));
  if (one.Is(spv::OpNot) || (one.Is(spv::OpBitwiseXor) && module_.ValueOf(one[1]) == -1))
    return Apply(Op::kSubtract, false, Constant(-1, type), ValueOf(one[0]));
  if (const std::optional<Operand> value = one.Is(spv::OpExtInst) ? BuiltinCall(one) : Arithmetic(one)) return *value;
  const bool has_two = one.operands.size() == 2 && one.operands[1].is_id;
  const std::optional<Operand> truth = has_two ? Compare(one.op, ValueOf(one[0]), ValueOf(one[1])) : std::nullopt;
  return truth ? *truth : Undefined(one.id);
}

}  // namespace clsan::rewriter::spirv
