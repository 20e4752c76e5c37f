#include "spirv/rewrite.h"

#include <algorithm>

#include "checks/kernels/fault_buffer_layout.h"
#include "refusal.h"
#include "spirv/inliner.h"
#include "spirv/instrument.h"
#include "spirv/model.h"
#include "spirv/reader.h"
#include "spirv/repairs.h"
#include "spirv/writer.h"
#include "support/text.h"

namespace clsan::rewriter::spirv {

namespace {

constexpr uint32_t kVersion11 = 0x10100;
constexpr size_t kMostInlinedReports = 16;

// The two extensions that let the host read and write a variable by its name. It would get the original's.
constexpr uint32_t kHostAccessDecorations[] = {6147, 6188};

bool IsWritableVariable(const Module& module, Id id) {
  const Instruction& global = module.Global(id);
  return global.Is(spv::OpVariable) && global[0] != spv::StorageClassWorkgroup && global[0] != spv::StorageClassInput &&
         global[0] != spv::StorageClassUniformConstant && !module.Decoration(id, spv::DecorationConstant) &&
         !module.Decoration(id, spv::DecorationBuiltIn);
}

// Leaves only those that must be in one copy with the wanted one. Returns whether they have variables in common.
bool ChooseKernels(Module& module, const std::string& wanted) {
  if (!module.kernels.contains(wanted)) throw Refusal("the rewriter did not find the kernel that the driver has");
  const auto variables_of = [&](const EntryPoint& kernel) {
    std::set<Id> used = UsedBy(module, kernel);
    std::erase_if(used, [&](Id id) { return !IsWritableVariable(module, id); });
    return used;
  };
  const bool has_state = !variables_of(module.kernels[wanted]).empty();
  std::erase_if(module.kernels, [&](const auto& kernel) {
    return has_state ? variables_of(kernel.second).empty() : kernel.first != wanted;
  });
  for (const auto& [name, kernel] : module.kernels) {
    for (const Id variable : variables_of(kernel)) {
      if (std::any_of(std::begin(kHostAccessDecorations), std::end(kHostAccessDecorations),
                      [&](uint32_t kind) { return module.Decoration(variable, kind); }))
        throw Refusal("it uses program-scope variables, and the host can reach some of those");
    }
  }
  return has_state;
}

// Those that can change a result.
std::set<std::string_view> ArithmeticOptions(const SpirvUnit& unit) {
  std::set<std::string_view> options;
  for (const std::string_view option : Split(unit.options, " \t\n")) {
    if (option.starts_with("-cl-") && !option.starts_with("-cl-std") && option != "-cl-kernel-arg-info" &&
        option != "-cl-opt-disable")
      options.insert(option);
  }
  return options;
}

void RequireSizes(Module& module, EntryPoint& kernel, const RequiredSizes& sizes) {
  const auto require = [&](spv::ExecutionMode mode, auto... numbers) {
    std::erase_if(kernel.modes, [&](const Instruction& one) { return one[0] == mode; });
    kernel.modes.push_back({spv::OpExecutionMode, 0, 0, {Literal(mode), Literal(static_cast<uint32_t>(numbers))...}});
  };
  if (const auto [x, y, z] = sizes.work_group; x != 0) require(spv::ExecutionModeLocalSize, x, y, z);
  if (sizes.sub_group == 0 || module.version < kVersion11) return;
  require(spv::ExecutionModeSubgroupSize, sizes.sub_group);
  module.capabilities.insert(spv::CapabilitySubgroupDispatch);
}

// Intel's GPU compiler narrows the sub-groups of a kernel that has real calls. Its CPU compiler makes a loop between
// barriers ten times slower if that has one, but many inlined reports would take it long to compile.
bool NeedsInlinedReports(const RewriteRequest& request, const Rewritten& result) {
  if (!request.is_cpu) return result.uses_sub_groups;
  const size_t checks = request.copy.has_every_check ? result.sites.size() : request.copy.checks.size();
  return result.has_barriers && request.detectors == 0 && !result.looks_up && checks <= kMostInlinedReports;
}

Rewritten RewriteUnits(const RewriteRequest& request) {
  std::vector<SpirvUnit> units = request.spirv;
  units.push_back(Library::Unit(request.detectors != 0));
  Module module;
  ReadAndLink(units, module);
  Library library(module, units.size() - 1);
  Places places(module);
  Rewritten result{.first_id = __clsan_first_variable, .has_state = ChooseKernels(module, request.kernel)};
  const SpirvUnit& home = units[module.functions.at(module.kernels[request.kernel].function).unit];
  result.spirv_options = home.options;

  for (auto& [name, kernel] : module.kernels) {
    Inlined inlined(module, kernel.function);
    for (const size_t unit : inlined.units) {
      if (ArithmeticOptions(units[unit]) != ArithmeticOptions(home))
        throw Refusal("it is linked from parts that were compiled with different options for arithmetic");
    }
    kernel.function = inlined.function.head.id;
    Body body(module, module.functions[kernel.function] = std::move(inlined.function));
    ForwardPrivateValues(body);
    Survey survey(body, name, request.detectors, places, result);
    if (request.copy.is_wanted) {
      Repair(survey, library, request);
      Instrument(survey, library, request, result.first_id);
      RequireSizes(module, kernel, request.copy.sizes);
    } else {
      survey.description.entry = static_cast<uint32_t>(result.model.size());
      result.model.push_back(ModelOf(survey));
    }
  }
  result.passages = places.PassagesAround(result.sites);
  if (!request.copy.is_wanted) return result;
  if (request.detectors != 0) library.SetLocalGranuleBits(request.copy.local_granule_bits);
  if (NeedsInlinedReports(request, result)) library.InlineAll();
  return {.source = WriteAndValidate(module), .spirv_options = result.spirv_options};
}

}  // namespace

Rewritten Rewrite(const RewriteRequest& request) {
  try {
    return RewriteUnits(request);
  } catch (const std::out_of_range&) {
    throw Refusal("its SPIR-V lacks an operand or a definition");
  }
}

}  // namespace clsan::rewriter::spirv
