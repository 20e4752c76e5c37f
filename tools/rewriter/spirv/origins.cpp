#include "spirv/origins.h"

#include <algorithm>

#include "support/text.h"

namespace clsan::rewriter::spirv {

namespace {

using Kind = Derivation::Kind;

// Each takes 32 of the 1,024 bytes that a device must allow a kernel's arguments. The others are looked up.
constexpr size_t kMostMembers = 12;
constexpr int kLongestComputation = 4;

bool IsAddressArithmetic(const Instruction& one) { return one.Is(spv::OpIAdd, spv::OpISub, spv::OpBitwiseAnd); }

void AddStorage(uint32_t storage, Origin& origin) {
  const bool is_generic = storage == spv::StorageClassGeneric;
  origin.may_be_local |= is_generic || storage == spv::StorageClassWorkgroup;
  origin.may_be_private |= is_generic || storage == spv::StorageClassFunction;
  origin.may_be_global |= storage != spv::StorageClassWorkgroup && storage != spv::StorageClassFunction;
}

}  // namespace

int Origin::Space() const {
  if (may_be_private || (may_be_global && (may_be_local || may_be_variable))) return 2;
  return may_be_local ? 1 : 0;
}

bool Origins::IsNumberOfPointer(Id value, int depth) const {
  const Instruction& one = body_.Definition(value);
  if (!IsAddressArithmetic(one) || depth == kLongestComputation) return one.Is(spv::OpConvertPtrToU);
  const bool left = IsNumberOfPointer(one[0], depth + 1);
  return left != IsNumberOfPointer(one[1], depth + 1) && (left || !one.Is(spv::OpISub));
}

Derivation Origins::Derive(Id value) const {
  const Instruction& one = body_.Definition(value);
  const bool is_pointer = body_.module.IsPointer(one.type);
  if (!is_pointer && body_.module.BitsOf(one.type) != 64) return {Kind::kUnknown};
  if (one.Is(spv::OpVariable) || body_.module.IsPassedByValue(value)) return {Kind::kVariable};
  if (one.Is(spv::OpFunctionParameter)) return {is_pointer ? Kind::kParameter : Kind::kUnknown};
  if (one.Is(spv::OpConstantNull)) return {Kind::kNull};
  if (one.Is(spv::OpUndef)) return {Kind::kUndefined};
  if (argument_loads.contains(value)) return {Kind::kMember};
  // An optimizer makes a pointer from a number by adding that to null.
  if (IsAccessChain(one))
    return body_.Definition(one[0]).Is(spv::OpConstantNull) ? Derivation{Kind::kUnknown}
                                                            : Derivation{Kind::kChain, {one[0]}};
  if (body_.IsCast(one) || one.Is(spv::OpGenericCastToPtrExplicit, spv::OpConvertUToPtr, spv::OpConvertPtrToU))
    return {Kind::kSame, {one[0]}};
  if (one.Is(spv::OpSelect)) return {Kind::kChoice, {one[1], one[2]}};
  if (IsAddressArithmetic(one) && IsNumberOfPointer(value))
    return {Kind::kComputed, {one[IsNumberOfPointer(one[0], 1) ? 0 : 1]}};
  if (!one.Is(spv::OpPhi)) return {Kind::kUnknown};
  Derivation choice{Kind::kChoice};
  for (size_t i = 0; i < one.operands.size(); i += 2) choice.from.push_back(one[i]);
  return choice;
}

Origin Origins::Of(Id pointer) {
  Origin origin;
  std::set<Id> seen = {pointer};
  for (std::vector<Id> pending = {pointer}; !pending.empty();) {
    const Id value = pending.back();
    pending.pop_back();
    const auto [kind, from] = Derive(value);
    std::copy_if(from.begin(), from.end(), std::back_inserter(pending),
                 [&](Id one) { return seen.insert(one).second; });
    if (kind == Kind::kParameter || kind == Kind::kVariable) AddStorage(body_.StorageOf(value), origin);
    if (kind == Kind::kMember && members.size() < kMostMembers) AppendUnique(members, value);
    origin.needs_look_up |= kind == Kind::kMember || kind == Kind::kUnknown || kind == Kind::kComputed;
    origin.may_be_variable |= kind == Kind::kVariable;
    origin.is_unsized |= kind == Kind::kVariable && !body_.SizeOfVariable(value);
  }
  if (origin.needs_look_up) AddStorage(body_.StorageOf(pointer), origin);
  return origin;
}

Id Origins::AlignedBase(Id pointer, uint64_t alignment) const {
  for (;; pointer = body_.Definition(pointer)[0]) {
    const Instruction& one = body_.Definition(pointer);
    if (body_.IsCast(one)) continue;
    if (Derive(pointer).kind != Kind::kChain) return pointer;
    const Steps steps = body_.StepsOf(one);
    uint64_t bits = steps.constant;
    for (const Steps::Step& step : steps.variable) bits |= step.stride;
    if (bits % alignment != 0) return pointer;
  }
}

}  // namespace clsan::rewriter::spirv
