#include "spirv/layout.h"

#include <algorithm>
#include <bit>

#include "refusal.h"

namespace clsan::rewriter::spirv {

namespace {

uint64_t RoundedUp(uint64_t size, uint64_t alignment) { return (size + alignment - 1) / alignment * alignment; }

// For one past the last, where that one ends.
uint64_t OffsetOfMember(const Module& module, const Instruction& structure, size_t member) {
  const bool is_packed = module.Decoration(structure.id, spv::DecorationCPacked);
  uint64_t offset = 0;
  for (size_t i = 0; i < structure.operands.size(); ++i) {
    if (!is_packed) offset = RoundedUp(offset, AlignmentOf(module, structure[i]));
    if (i == member) break;
    offset += SizeOf(module, structure[i]);
  }
  return offset;
}

}  // namespace

uint64_t SizeOf(const Module& module, Id type) {
  const Instruction& shape = module.Global(type);
  switch (shape.op) {
    case spv::OpTypeVoid:
    case spv::OpTypeOpaque:
    case spv::OpTypeRuntimeArray:
      return 0;
    case spv::OpTypeBool:
      return 1;
    case spv::OpTypeInt:
    case spv::OpTypeFloat:
      return std::bit_ceil((shape[0] + 7) / 8);
    case spv::OpTypeVector:
      return SizeOf(module, shape[0]) * std::bit_ceil(shape[1]);
    case spv::OpTypeArray:
      if (const std::optional<int64_t> length = module.ValueOf(shape[1])) return SizeOf(module, shape[0]) * *length;
      throw Refusal("the length of an array is computed from specialization constants");
    case spv::OpTypeStruct:
      return RoundedUp(OffsetOfMember(module, shape, shape.operands.size()), AlignmentOf(module, type));
    default:
      return sizeof(uint64_t);  // A pointer, or a handle such as an image or an event.
  }
}

uint64_t AlignmentOf(const Module& module, Id type) {
  const Instruction& shape = module.Global(type);
  if (shape.Is(spv::OpTypeArray, spv::OpTypeRuntimeArray)) return AlignmentOf(module, shape[0]);
  if (!shape.Is(spv::OpTypeStruct)) return std::max<uint64_t>(SizeOf(module, type), 1);
  uint64_t alignment = 1;
  if (module.Decoration(type, spv::DecorationCPacked)) return alignment;
  for (const Operand& member : shape.operands) alignment = std::max(alignment, AlignmentOf(module, member.word));
  return alignment;
}

uint64_t StoredSizeOf(const Module& module, Id type) {
  const Lanes lanes = Lanes::Of(module, type);
  return lanes.count * lanes.size;
}

Lanes Lanes::Of(const Module& module, Id type) {
  const Instruction& shape = module.Global(type);
  const Id lane = shape.Is(spv::OpTypeVector) ? shape[0] : type;
  return {lane, lane == type ? 1 : shape[1], SizeOf(module, lane), module.Global(lane).Is(spv::OpTypeFloat)};
}

bool ContainsFloat(const Module& module, Id type) {
  const Instruction& shape = module.Global(type);
  if (shape.Is(spv::OpTypeVector, spv::OpTypeArray)) return ContainsFloat(module, shape[0]);
  return shape.Is(spv::OpTypeFloat) ||
         (shape.Is(spv::OpTypeStruct) && std::any_of(shape.operands.begin(), shape.operands.end(), [&](Operand member) {
            return ContainsFloat(module, member.word);
          }));
}

bool IsAccessChain(const Instruction& instruction) {
  return instruction.Is(spv::OpAccessChain, spv::OpInBoundsAccessChain, spv::OpPtrAccessChain,
                        spv::OpInBoundsPtrAccessChain);
}

Steps Steps::Of(const Module& module, const Instruction& chain, Id base_type) {
  Steps steps;
  Id type = module.Global(base_type)[1];
  for (size_t i = 1; i < chain.operands.size(); ++i) {
    const std::optional<int64_t> index = module.ValueOf(chain[i]);
    uint64_t span = 0;
    if (i > 1 || chain.Is(spv::OpAccessChain, spv::OpInBoundsAccessChain)) {
      const Instruction& outer = module.Global(type);
      if (outer.Is(spv::OpTypeStruct)) {
        if (!index) throw Refusal("its SPIR-V chooses a member by a number that is no constant");
        type = outer[*index];
        steps.constant += OffsetOfMember(module, outer, *index);
        continue;
      }
      span = SizeOf(module, type);
      type = outer[0];
    }
    const uint64_t stride = SizeOf(module, type);
    index ? void(steps.constant += *index * stride) : steps.variable.push_back({chain[i], stride, span});
  }
  return steps;
}

}  // namespace clsan::rewriter::spirv
