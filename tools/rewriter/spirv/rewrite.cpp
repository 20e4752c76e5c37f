#include "spirv/rewrite.h"

#include <algorithm>

#include "checks/kernels/fault_buffer_layout.h"
#include "refusal.h"
#include "spirv/inliner.h"
#include "spirv/instrument.h"
#include "spirv/model.h"
#include "spirv/reader.h"
#include "spirv/writer.h"
#include "support/files.h"
#include "support/text.h"

namespace clsan::rewriter::spirv {

namespace {

constexpr uint32_t kVersion11 = 0x10100;
constexpr size_t kMostInlinedReports = 16;

bool UsesWritableVariables(const Module& module, const EntryPoint& kernel) {
  const std::set<Id> used = UsedBy(module, kernel);
  return std::any_of(used.begin(), used.end(), [&](Id id) {
    const Instruction& global = module.Global(id);
    return global.Is(spv::OpVariable) && global[0] != spv::StorageClassWorkgroup &&
           global[0] != spv::StorageClassInput && global[0] != spv::StorageClassUniformConstant &&
           !module.Decoration(id, spv::DecorationConstant) && !module.Decoration(id, spv::DecorationBuiltIn);
  });
}

// Sets `has_state` if all must share one copy.
void ChooseKernels(Module& module, const std::string& wanted, Rewritten& result) {
  if (!module.kernels.contains(wanted)) throw Refusal("the rewriter did not find the kernel that the driver has");
  // SYCL's runtime reads and writes the original's variables by name.
  if (!module.language.empty() && module.language[0].word == spv::SourceLanguageOpenCL_CPP) {
    if (UsesWritableVariables(module, module.kernels[wanted]))
      throw Refusal("it uses device variables that the host can reach");
  } else {
    result.has_state = std::any_of(module.kernels.begin(), module.kernels.end(),
                                   [&](const auto& kernel) { return UsesWritableVariables(module, kernel.second); });
  }
  if (!result.has_state) std::erase_if(module.kernels, [&](const auto& kernel) { return kernel.first != wanted; });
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
  Rewritten result{.first_id = __clsan_first_variable};
  ChooseKernels(module, request.kernel, result);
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
      Instrument(survey, library, request, result.first_id);
      RequireSizes(module, kernel, request.copy.sizes);
    } else {
      survey.description.entry = static_cast<uint32_t>(result.model.size());
      result.model.push_back(ModelOf(survey));
    }
  }
  if (!request.copy.is_wanted) return result;
  if (request.detectors != 0) library.SetLocalGranuleBits(request.copy.local_granule_bits);
  if (NeedsInlinedReports(request, result)) library.InlineAll();
  if (getenv("X_DUMP")) ReplaceFile(getenv("X_DUMP"), WriteAndValidate(module));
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
