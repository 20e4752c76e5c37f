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

bool HasExecutionScope(const Instruction& instruction) {
  return instruction.Is(spv::OpControlBarrier) ||
         (NameOfOperation(instruction).starts_with("Group") && !instruction.operands.empty());
}

bool IsSubGroupFunction(const Instruction& instruction) { return NameOfOperation(instruction).starts_with("Subgroup"); }

Survey::Survey(Body& body, const std::string& name, int detectors, Places& places, Rewritten& result)
    : body(body),
      origins(body),
      description(result.kernels[name]),
      name_(name),
      detectors_(detectors),
      places_(places),
      result_(result) {
  for (const Instruction& one : body.code) {
    for (size_t i = 0; i < one.operands.size(); ++i) {
      if (!one.operands[i].is_id) continue;
      users_.emplace(one[i], &one);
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
  std::set<Id> used;
  for (const auto& [id, user] : users_) used.insert(id);
  for (const Id id : used) {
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
  description.has_unseen_barriers |= may_be_barrier || one.Is(spv::OpAsmCallINTEL);
  if (has_scope && (detectors_ & __clsan_detects_races) && body.module.ValueOf(one[0]) != spv::ScopeSubgroup)
    description.unvoted = "no votes are taken in SPIR-V";
}

void Survey::NoteGap(const Instruction& one, const std::string& gap) {
  unseen.insert(&one);
  result_.gaps.insert(gap);
}

// To store some lanes of a vector, a compiler loads all and stores all. The source has no load there.
bool Survey::OnlyKeepsOtherLanes(const Instruction& load) const {
  const Instruction* value = &load;
  for (Id last = 0; users_.count(value->id) == 1; last = value->id) {
    const Instruction& user = *users_.find(value->id)->second;
    if (user.Is(spv::OpStore)) {
      const Address to = body.Trace(user[0]);
      const Address from = body.Trace(load[0]);
      return last != 0 && (user[0] == load[0] || (to.root == from.root && to.offset == from.offset));
    }
    if (!user.Is(spv::OpCompositeInsert, spv::OpVectorInsertDynamic, spv::OpVectorShuffle)) break;
    value = &user;
  }
  return false;
}

// An optimizer may move a load that cannot fault in front of the test that keeps it from racing.
bool Survey::MayBeSpeculative(const Access& access) const {
  return access.deed == Deed::kLoad && access.index == 0 &&
         body.IsWithinVariable(body.Trace(access.pointer), access.size) &&
         !(body.function.head[0] & spv::FunctionControlOptNoneINTELMask);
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
  if (one.Is(spv::OpLoad) && body.TypeOf(one.id).Is(spv::OpTypeVector) && OnlyKeepsOtherLanes(one)) {
    access.mode = __clsan_writes;
    access.coverage = proof::Coverage::kSomeBytes;
  }
  if (IsFlag(one)) access.deed = Deed::kAtomic;
  if (MayBeSpeculative(access)) access.deed = Deed::kOther;
  sites_[&one].push_back({access, static_cast<uint32_t>(result_.sites.size()), origin});

  AccessSite& described = result_.sites.emplace_back(places_.SiteAt(one.place, name_));
  described.function_number = *description.functions.begin();
  if (detectors_ == 0 || access.deed == Deed::kOther) return;
  described.deed = access.deed;
  described.size = access.size;
  described.granule = LowestBit(access.size | access.alignment | __clsan_largest_granule);
  described.may_be_global = origin.may_be_global;
  described.may_be_local = origin.may_be_local;
  described.may_store_nan =
      origin.may_be_global && access.value != 0 && Lanes::Of(body.module, body.TypeOf(access.value).id).are_floats;
}

}  // namespace clsan::rewriter::spirv
