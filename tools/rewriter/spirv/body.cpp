#include "spirv/body.h"

#include <algorithm>

namespace clsan::rewriter::spirv {

void Body::Reindex() {
  positions_.clear();
  for (auto at = code.begin(); at != code.end(); ++at) {
    if (at->id != 0) positions_[at->id] = at;
  }
}

const Instruction& Body::Definition(Id id) const {
  if (const auto own = positions_.find(id); own != positions_.end()) return *own->second;
  const std::optional<uint32_t> index = ParameterIndex(id);
  return index ? function.parameters[*index] : module.Global(id);
}

std::optional<uint32_t> Body::ParameterIndex(Id id) const {
  const std::vector<Instruction>& all = function.parameters;
  const auto found = std::find_if(all.begin(), all.end(), [&](const Instruction& one) { return one.id == id; });
  return found == all.end() ? std::nullopt : std::optional<uint32_t>(found - all.begin());
}

bool Body::IsCast(const Instruction& one) const {
  return one.Is(spv::OpBitcast, spv::OpCopyObject, spv::OpPtrCastToGeneric, spv::OpGenericCastToPtr,
                spv::OpPtrCastToCrossWorkgroupINTEL, spv::OpCrossWorkgroupCastToPtrINTEL) &&
         module.IsPointer(one.type) && TypeOf(one[0]).Is(spv::OpTypePointer);
}

Address Body::Trace(Id pointer) const {
  uint64_t offset = 0;
  uint64_t play = 0;
  bool is_constant = true;
  bool is_limited = true;
  for (const Instruction* step = &Definition(pointer); IsCast(*step) || IsAccessChain(*step);
       step = &Definition(pointer = (*step)[0])) {
    if (!IsAccessChain(*step)) continue;
    const Steps steps = StepsOf(*step);
    offset += steps.constant;
    is_constant = is_constant && steps.variable.empty();
    for (const Steps::Step& index : steps.variable) {
      is_limited = is_limited && index.span != 0;
      play += index.span - index.stride;
    }
  }
  return {pointer, is_constant ? std::optional<int64_t>(offset) : std::nullopt,
          is_limited ? std::optional(std::pair<int64_t, int64_t>(offset, offset + play)) : std::nullopt};
}

std::optional<uint64_t> Body::SizeOfVariable(Id id) const {
  const Instruction& variable = Definition(id);
  const bool is_sized = variable.Is(spv::OpVariable) ? !module.IsImported(id) : module.IsPassedByValue(id);
  return is_sized ? std::optional(SizeOf(module, TypeOf(id)[1])) : std::nullopt;
}

bool Body::IsWithinVariable(const Address& address, uint64_t size) const {
  const std::optional<uint64_t> whole = SizeOfVariable(address.root);
  return whole && address.offset && size <= *whole && static_cast<uint64_t>(*address.offset) <= *whole - size;
}

Position Body::Start() {
  return std::find_if(std::next(code.begin()), code.end(),
                      [](const Instruction& one) { return !one.Is(spv::OpVariable); });
}

Position Body::After(Id id) {
  const auto own = positions_.find(id);
  if (own == positions_.end()) return Start();
  return std::find_if(std::next(own->second), code.end(),
                      [](const Instruction& one) { return !one.Is(spv::OpPhi, spv::OpVariable); });
}

Position Body::Insert(Position before, Instruction one) {
  const auto added = code.insert(before, std::move(one));
  if (added->id != 0) positions_[added->id] = added;
  return added;
}

void Body::SwapIds(Position one, Position other) {
  std::swap(one->id, other->id);
  positions_[one->id] = one;
  positions_[other->id] = other;
}

Id Body::AddVariable(Id type) {
  const Id pointer = module.PointerType(spv::StorageClassFunction, type);
  return Insert(std::next(code.begin()),
                {spv::OpVariable, pointer, module.NewId(), {Literal(spv::StorageClassFunction)}})
      ->id;
}

Id Body::AddParameter(Id type) {
  Operands signature = module.Global(function.head[1]).operands;
  signature.emplace_back(type);
  function.head.operands[1] = module.Type(spv::OpTypeFunction, std::move(signature));
  return function.parameters.emplace_back(Instruction{spv::OpFunctionParameter, type, module.NewId()}).id;
}

Id Builder::Make(spv::Op op, Id type, Operands operands) {
  return body.Insert(before_, {op, type, module.NewId(), std::move(operands)})->id;
}

Id Builder::Add(Id left, Id right) {
  const std::optional<uint64_t> values[] = {module.ValueOf(left), module.ValueOf(right)};
  if (values[0] && values[1]) return module.Number(*values[0] + *values[1]);
  return values[0] == 0 ? right : values[1] == 0 ? left : Make(spv::OpIAdd, module.IntType(64), {left, right});
}

Id Builder::Multiply(Id value, uint64_t factor) {
  return Make(spv::OpIMul, module.IntType(64), {value, module.Number(factor)});
}

Id Builder::Signed(Id integer) {
  return body.TypeOf(integer)[0] == 64 ? integer : Make(spv::OpSConvert, module.IntType(64), {integer});
}

Id Builder::Bits(Id value) {
  const Instruction& type = body.TypeOf(value);
  const Id wide = module.IntType(64);
  if (type.Is(spv::OpTypePointer)) return Make(spv::OpConvertPtrToU, wide, {value});
  if (type.Is(spv::OpTypeFloat)) return Bits(Make(spv::OpBitcast, module.IntType(type[0]), {value}));
  if (type.Is(spv::OpTypeBool)) return Make(spv::OpSelect, wide, {value, module.Number(1), module.Number(0)});
  return type.id == wide ? value : Make(spv::OpUConvert, wide, {value});
}

Id Builder::Lane(Id value, uint32_t lane) {
  const Instruction& type = body.TypeOf(value);
  return type.Is(spv::OpTypeVector) ? Make(spv::OpCompositeExtract, type[0], {value, Literal(lane)}) : value;
}

// A copy may have a second set, for its source.
MemoryOperands MemoryOperands::Of(const Instruction& access, size_t pointer) {
  MemoryOperands found;
  size_t at = access.Is(spv::OpLoad) ? 1 : access.Is(spv::OpCopyMemorySized) ? 3 : 2;
  for (size_t set = 0; set <= pointer && at < access.operands.size(); ++set) {
    const uint32_t mask = access[at++];
    found = {(mask & spv::MemoryAccessVolatileMask) != 0, mask & spv::MemoryAccessAlignedMask ? access[at++] : 1};
  }
  found.alignment = std::max<uint64_t>(found.alignment, 1);
  return found;
}

std::optional<uint64_t> SizeOfCopy(const Body& body, const Instruction& copy) {
  if (copy.Is(spv::OpCopyMemory)) return StoredSizeOf(body.module, body.TypeOf(copy[0])[1]);
  return body.module.ValueOf(copy[2]);
}

}  // namespace clsan::rewriter::spirv
