#include "spirv/survey.h"

#include <algorithm>

#include "checks/kernels/fault_buffer_layout.h"
#include "refusal.h"
#include "report/names.h"
#include "support/text.h"

namespace clsan::rewriter::spirv {

namespace {

// As DPC++ calls what a kernel has captured.
constexpr std::string_view kCapturePrefix = "_arg_";

std::string NameOfSpace(uint32_t storage) {
  return storage == spv::StorageClassFunction          ? "private"
         : storage == spv::StorageClassWorkgroup       ? "local"
         : storage == spv::StorageClassUniformConstant ? "constant"
                                                       : "global";
}

bool IsOfSubGroup(spv::BuiltIn built_in) {
  return (built_in >= spv::BuiltInSubgroupSize && built_in <= spv::BuiltInSubgroupLocalInvocationId) ||
         (built_in >= spv::BuiltInSubgroupEqMask && built_in <= spv::BuiltInSubgroupLtMask);
}

bool IsOfWholeRange(spv::BuiltIn built_in) {
  return built_in == spv::BuiltInGlobalInvocationId || built_in == spv::BuiltInGlobalSize ||
         built_in == spv::BuiltInGlobalOffset || built_in == spv::BuiltInGlobalLinearId ||
         built_in == spv::BuiltInWorkDim;
}

}  // namespace

Survey::Survey(Body& body, const std::string& name, int detectors, Places& places, Rewritten& result)
    : body(body),
      origins(body),
      description(result.kernels[name]),
      name_(name),
      detectors_(detectors),
      places_(places),
      result_(result),
      idioms_(body) {
  for (const Instruction& one : body.code) {
    for (size_t i = 0; i < one.operands.size(); ++i) {
      if (!one.operands[i].is_id) continue;
      used_.insert(one[i]);
      if ((body.module.functions.contains(one[i]) && !one.Is(spv::OpFunctionCall)) ||
          body.Definition(one[i]).Is(spv::OpConstantFunctionPointerINTEL) || one.Is(spv::OpFunctionPointerCallINTEL))
        throw Refusal("it has function pointers, or enqueues kernels itself");
    }
    has_atomics_or_fences_ |= one.Is(spv::OpMemoryBarrier) || NameOfOperation(one).starts_with("Atomic");
  }
  description.functions = {result.function_count++};
  DescribeParameters();
  for (const Instruction& one : body.code) {
    NoteGroups(one);
    const Accesses accesses = Accesses::Of(body, one);
    if (!accesses.gap.empty()) NoteGap(one, accesses.gap);
    for (const Access& access : accesses.list) AddSite(one, access);
  }
  DescribeVariables();
  for (const Id load : origins.members)
    description.members.push_back({origins.argument_loads.at(load).index, origins.argument_loads.at(load).offset});
  result.looks_up |= looks_up;
  description.has_group_shadow =
      (detectors & __clsan_detects_races) &&
      (description.local_bytes > 0 || std::any_of(description.parameters.begin(), description.parameters.end(),
                                                  [](const BoundedParameter& one) { return one.is_local; }));
}

const std::vector<Site>& Survey::SitesOf(const Instruction& instruction) const {
  static const std::vector<Site> none;
  const auto found = sites_.find(&instruction);
  return found == sites_.end() ? none : found->second;
}

std::optional<spv::BuiltIn> Survey::BuiltInBehind(Id pointer) const {
  const Instruction* built_in = body.module.Decoration(body.Trace(pointer).root, spv::DecorationBuiltIn);
  return built_in ? std::optional(static_cast<spv::BuiltIn>((*built_in)[1])) : std::nullopt;
}

bool Survey::IsFlag(const Instruction& instruction) const {
  return has_atomics_or_fences_ && instruction.Is(spv::OpLoad, spv::OpStore) &&
         MemoryOperands::Of(instruction).is_volatile && body.StorageOf(instruction[0]) != spv::StorageClassWorkgroup;
}

void Survey::DescribeParameters() {
  const Module& module = body.module;
  for (const Instruction& parameter : body.function.parameters) {
    const uint32_t index = description.argument_count++;
    const Instruction& type = module.Global(parameter.type);
    if (module.IsPassedByValue(parameter.id) || !type.Is(spv::OpTypePointer, spv::OpTypeImage, spv::OpTypeSampler))
      continue;
    const std::string name = module.NameOf(parameter.id);
    BoundedParameter& bounded = description.parameters.emplace_back(
        BoundedParameter{.index = index,
                         .name = name.substr(name.starts_with(kCapturePrefix) ? kCapturePrefix.size() : 0),
                         .is_sampler = type.Is(spv::OpTypeSampler),
                         .is_pointer = type.Is(spv::OpTypePointer)});
    if (!bounded.is_pointer) continue;
    bounded.is_local = type[0] == spv::StorageClassWorkgroup;
    bounded.alignment = AlignmentOf(module, type[1]);
    bounded.points_to_const = type[0] == spv::StorageClassUniformConstant;
  }
}

void Survey::DescribeVariables() {
  for (const Id id : used_) {
    const std::optional<uint64_t> size = body.SizeOfVariable(id);
    if (!size) continue;
    const auto declared = body.module.declarations.find(id);
    const Place place = declared == body.module.declarations.end() ? Place() : declared->second;
    Variable& variable = variables[id] = {result_.first_id + result_.variables.size(), *size};
    result_.variables.push_back(
        {{place.file, place.line}, ReadableName(body.module.NameOf(id)), NameOfSpace(body.StorageOf(id)), *size});
    if (body.StorageOf(id) != spv::StorageClassWorkgroup) continue;
    variable.id |= uint64_t{1} << __clsan_is_local_bit | description.local_bytes << __clsan_place_bit;
    description.local_bytes +=
        (*size + __clsan_largest_granule - 1) / __clsan_largest_granule * __clsan_largest_granule;
  }
}

void Survey::NoteGroups(const Instruction& one) {
  const std::optional<spv::BuiltIn> built_in = one.Is(spv::OpLoad) ? BuiltInBehind(one[0]) : std::nullopt;
  const bool has_scope = HasExecutionScope(one);
  const bool is_of_sub_group = has_scope && body.module.ValueOf(one[0]) != spv::ScopeWorkgroup;
  // What the driver provides under a name of its own.
  const std::string called = Lowercase(one.Is(spv::OpFunctionCall) ? body.module.NameOf(one[0]) : NameOfOperation(one));
  const bool may_be_barrier =
      !has_scope && !IsSubGroupFunction(one) && !one.Is(spv::OpMemoryBarrier) &&
      (called.find("barrier") != std::string::npos || called.find("group") != std::string::npos);
  result_.uses_sub_groups |= is_of_sub_group || IsSubGroupFunction(one) || (built_in && IsOfSubGroup(*built_in)) ||
                             (may_be_barrier && called.find("sub") != std::string::npos);
  description.sees_groups |= has_scope || IsSubGroupFunction(one) || may_be_barrier || one.Is(spv::OpFunctionCall) ||
                             (built_in && !IsOfWholeRange(*built_in));
  result_.has_barriers |= one.Is(spv::OpControlBarrier);
  description.has_unseen_barriers |= may_be_barrier || one.Is(spv::OpAsmCallINTEL);
  if (has_scope && (detectors_ & __clsan_detects_races) && body.module.ValueOf(one[0]) != spv::ScopeSubgroup)
    description.unvoted = "no votes are taken in SPIR-V";
}

void Survey::NoteGap(const Instruction& one, const std::string& gap) {
  unseen.insert(&one);
  result_.gaps.insert(gap);
}

void Survey::AddSite(const Instruction& one, Access access) {
  Origin origin;
  if (access.form != Access::Form::kPixel) {
    const Address address = body.Trace(access.pointer);
    if (BuiltInBehind(access.pointer) ||
        (body.module.IsImported(address.root) && body.StorageOf(address.root) == spv::StorageClassInput))
      return;
    if (access.count == 0 && access.index == 0 && body.IsWithinVariable(address, access.size) &&
        *address.offset % static_cast<int64_t>(access.alignment) == 0 &&
        body.StorageOf(address.root) == spv::StorageClassFunction)
      return;
    origin = origins.Of(access.pointer);
    const uint32_t storage = body.StorageOf(access.pointer);
    if (origin.is_unsized) return NoteGap(one, "arrays that are declared without a size");
    if (origin.needs_look_up && (storage == spv::StorageClassFunction || storage == spv::StorageClassUniformConstant))
      return NoteGap(one, "private or constant pointers that have passed through memory or an integer");
    looks_up |= origin.needs_look_up;
  }
  const std::optional<uint32_t> lanes = idioms_.LanesOf(one);
  const Idioms::Update* update = idioms_.UpdateOf(one);
  const bool starts_update = update && update->load == &one;
  if (starts_update) {
    access.mode = __clsan_writes | (update->reads ? __clsan_reads : 0);
    access.alignment = std::max(access.alignment, MemoryOperands::Of(*update->store).alignment);
  }
  if (lanes != 0) access.coverage = proof::Coverage::kSomeBytes;
  if (IsFlag(one)) access.deed = Deed::kAtomic;
  if (!lanes || idioms_.MayBeSpeculative(one)) access.deed = Deed::kOther;
  const Instruction* tested_at = update && !starts_update && sites_.contains(update->load) ? update->load : nullptr;
  sites_[&one].push_back({access, static_cast<uint32_t>(result_.sites.size()), origin, tested_at, lanes.value_or(0)});

  AccessSite& described =
      result_.sites.emplace_back(places_.SiteAt(starts_update ? update->store->place : one.place, name_));
  described.function_number = *description.functions.begin();
  if (detectors_ == 0 || access.deed == Deed::kOther) return;
  described.deed = access.deed;
  described.size = lanes == 0 ? access.size : Lanes::Of(body.module, body.TypeOf(access.pointer)[1]).size;
  described.granule = LowestBit(described.size | access.alignment | __clsan_largest_granule);
  described.may_be_global = origin.may_be_global;
  described.may_be_local = origin.may_be_local;
  described.may_store_nan =
      origin.may_be_global && access.value != 0 && Lanes::Of(body.module, body.TypeOf(access.value).id).are_floats;
}

}  // namespace clsan::rewriter::spirv
