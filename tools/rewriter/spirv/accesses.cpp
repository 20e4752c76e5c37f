#include "spirv/accesses.h"

#include <spirv/unified1/OpenCL.std.h>

#include <algorithm>

#include "checks/kernels/fault_buffer_layout.h"
#include "report/names.h"
#include "support/text.h"

namespace clsan::rewriter::spirv {

namespace {

using proof::Coverage;
using Form = Access::Form;

Access Load(Id pointer, uint64_t size, uint64_t alignment) {
  return {pointer, __clsan_reads, Deed::kLoad, size, alignment};
}

Access Store(Id pointer, uint64_t size, uint64_t alignment, Id value) {
  return {.pointer = pointer,
          .mode = __clsan_writes,
          .deed = Deed::kStore,
          .size = size,
          .alignment = alignment,
          .value = value};
}

uint64_t SizeBehind(const Body& body, Id pointer) { return StoredSizeOf(body.module, body.TypeOf(pointer)[1]); }

// Padding may be left out.
Access OfValue(const Body& body, Access access) {
  if (body.module.Global(body.TypeOf(access.pointer)[1]).Is(spv::OpTypeStruct, spv::OpTypeArray))
    access.coverage = Coverage::kFirstByte;
  return access;
}

Accesses OfCopy(const Body& body, const Instruction& copy) {
  const std::optional<uint64_t> size = SizeOfCopy(body, copy);
  if (size == 0) return {};
  Accesses ends{{Load(copy[1], size.value_or(1), MemoryOperands::Of(copy, 1).alignment),
                 Store(copy[0], size.value_or(1), MemoryOperands::Of(copy, 0).alignment, 0)}};
  // One set of operands may give only what the destination has.
  if (copy.operands.size() <= (copy.Is(spv::OpCopyMemory) ? 4 : 5)) ends.list[0].alignment = 1;
  for (Access& end : ends.list) {
    end.coverage = size ? Coverage::kFirstByte : Coverage::kSomeBytes;
    end.count = size ? 0 : copy[2];
  }
  return ends;
}

Accesses OfAtomic(const Body& body, const Instruction& atomic) {
  const uint64_t size = SizeBehind(body, atomic[0]);
  const int mode = atomic.Is(spv::OpAtomicLoad)                            ? __clsan_reads
                   : atomic.Is(spv::OpAtomicStore, spv::OpAtomicFlagClear) ? __clsan_writes
                                                                           : __clsan_reads | __clsan_writes;
  const bool compares = atomic.Is(spv::OpAtomicCompareExchange, spv::OpAtomicCompareExchangeWeak);
  return {{{atomic[0], mode, Deed::kAtomic, size, size, compares ? Coverage::kComparingExchange : Coverage::kAtomic}}};
}

Accesses OfAsynchronousCopy(const Body& body, const Instruction& copy) {
  const uint64_t size = SizeOf(body.module, body.TypeOf(copy[1])[1]);
  Accesses ends{{{copy[1], __clsan_writes, Deed::kCopyTo}, {copy[2], __clsan_reads, Deed::kCopyFrom}}};
  for (Access& end : ends.list) {
    end.size = end.alignment = size;
    end.coverage = Coverage::kSomeBytes;
    end.form = Form::kAsynchronous;
    end.count = copy[3];
    end.element_stride = body.StorageOf(end.pointer) == spv::StorageClassWorkgroup ? 0 : copy[4];
  }
  return ends;
}

Accesses OfVectorCall(const Body& body, const Instruction& call, bool loads, bool is_aligned) {
  const Id pointer = call[loads ? 3 : 4];
  const uint64_t element = SizeBehind(body, pointer);
  const uint64_t lanes = Lanes::Of(body.module, loads ? call.type : body.TypeOf(call[2]).id).count;
  const uint64_t stride = element * (is_aligned && lanes == 3 ? 4 : lanes);
  const uint64_t alignment = is_aligned ? stride : element;
  Access access =
      loads ? Load(pointer, element * lanes, alignment) : Store(pointer, element * lanes, alignment, call[2]);
  access.index = call[loads ? 2 : 3];
  access.stride = stride;
  return {{access}};
}

std::optional<Accesses> OfBuiltinCall(const Body& body, const Instruction& call) {
  using namespace OpenCLLIB;
  const auto is_any = [&](auto... functions) { return (IsBuiltinCall(body.module, call, functions) || ...); };
  if (is_any(Vloadn, Vload_half, Vload_halfn, Vloada_halfn))
    return OfVectorCall(body, call, /*loads=*/true, is_any(Vloada_halfn));
  if (is_any(Vstoren, Vstore_half, Vstore_half_r, Vstore_halfn, Vstore_halfn_r, Vstorea_halfn, Vstorea_halfn_r))
    return OfVectorCall(body, call, /*loads=*/false, is_any(Vstorea_halfn, Vstorea_halfn_r));
  if (is_any(Printf, Prefetch)) return Accesses();
  if (!is_any(Fract, Frexp, Lgamma_r, Modf, Remquo, Sincos)) return std::nullopt;
  const Id pointer = call.operands.back().word;
  return Accesses{{{pointer, __clsan_writes, Deed::kUpdate, SizeBehind(body, pointer),
                    SizeOf(body.module, body.TypeOf(pointer)[1]), Coverage::kEveryByte, Form::kSecondResult}}};
}

bool IsZero(const Instruction& constant) {
  return constant.Is(spv::OpConstantNull) || (constant.Is(spv::OpConstant) && constant[0] == 0);
}

Accesses OfPixel(const Body& body, const Instruction& one) {
  constexpr uint32_t kHarmless = uint32_t{spv::ImageOperandsSignExtendMask} | spv::ImageOperandsZeroExtendMask;
  const bool writes = one.Is(spv::OpImageWrite);
  Access pixel{.pointer = one[0],
               .mode = writes ? __clsan_writes : __clsan_reads,
               .coverage = Coverage::kSomeBytes,
               .form = Form::kPixel,
               .coordinates = one[1]};
  if (const Instruction& pair = body.Definition(one[0]); pair.Is(spv::OpSampledImage)) {
    pixel.pointer = pair[0];
    pixel.sampler = pair[1];
  }
  const size_t mask = writes ? 3 : 2;
  const uint32_t extras = mask < one.operands.size() ? one[mask] & ~kHarmless : 0;
  if (extras != 0 && (extras != spv::ImageOperandsLodMask || !IsZero(body.Definition(one[mask + 1]))))
    return {.gap = "mipmaps or multisampled images"};
  if (!body.ParameterIndex(pixel.pointer) || !body.TypeOf(pixel.pointer).Is(spv::OpTypeImage) ||
      (pixel.sampler != 0 && !body.Definition(pixel.sampler).Is(spv::OpFunctionParameter, spv::OpConstantSampler)))
    return {.gap = "images or samplers that cannot be traced to an argument"};
  return {{pixel}};
}

bool LeavesMemoryAlone(const Body& body, const Instruction& one) {
  return IsAccessChain(one) || body.IsCast(one) ||
         one.Is(spv::OpPhi, spv::OpSelect, spv::OpBitcast, spv::OpCopyObject, spv::OpConvertPtrToU,
                spv::OpGenericCastToPtrExplicit, spv::OpGenericPtrMemSemantics, spv::OpPtrEqual, spv::OpPtrNotEqual,
                spv::OpPtrDiff, spv::OpIEqual, spv::OpINotEqual, spv::OpCompositeInsert, spv::OpCompositeConstruct,
                spv::OpSizeOf, spv::OpGroupWaitEvents, spv::OpSampledImage, spv::OpImage) ||
         NameOfOperation(one).starts_with("ImageQuery");
}

}  // namespace

bool IsBuiltinCall(const Module& module, const Instruction& instruction, uint32_t function) {
  const auto set = module.instruction_sets.find("OpenCL.std");
  return instruction.Is(spv::OpExtInst) && set != module.instruction_sets.end() && instruction[0] == set->second &&
         instruction[1] == function;
}

bool HasExecutionScope(const Instruction& instruction) {
  return instruction.Is(spv::OpControlBarrier) ||
         (NameOfOperation(instruction).starts_with("Group") && !instruction.operands.empty());
}

bool IsSubGroupFunction(const Instruction& instruction) { return NameOfOperation(instruction).starts_with("Subgroup"); }

Accesses Accesses::Of(const Body& body, const Instruction& one) {
  if (one.Is(spv::OpLoad))
    return {{OfValue(body, Load(one[0], SizeBehind(body, one[0]), MemoryOperands::Of(one).alignment))}};
  if (one.Is(spv::OpStore))
    return {{OfValue(body, Store(one[0], SizeBehind(body, one[0]), MemoryOperands::Of(one).alignment, one[1]))}};
  if (one.Is(spv::OpCopyMemory, spv::OpCopyMemorySized)) return OfCopy(body, one);
  if (one.Is(spv::OpGroupAsyncCopy)) return OfAsynchronousCopy(body, one);
  if (one.Is(spv::OpImageRead, spv::OpImageWrite, spv::OpImageSampleExplicitLod)) return OfPixel(body, one);
  if (one.Is(spv::OpAsmCallINTEL)) return {.gap = "inline assembly"};
  if (std::optional<Accesses> known = OfBuiltinCall(body, one)) return *known;
  if (NameOfOperation(one).starts_with("Atomic")) return OfAtomic(body, one);
  const auto leads_to_memory = [&](const Operand& operand) {
    return operand.is_id && body.TypeOf(operand.word).Is(spv::OpTypePointer, spv::OpTypeImage, spv::OpTypeSampledImage);
  };
  if (LeavesMemoryAlone(body, one) || std::none_of(one.operands.begin(), one.operands.end(), leads_to_memory))
    return {};
  return {.gap = Cat("calls of ", one.Is(spv::OpFunctionCall) ? ReadableName(body.module.NameOf(one[0]))
                                                              : "Op" + NameOfOperation(one))};
}

}  // namespace clsan::rewriter::spirv
