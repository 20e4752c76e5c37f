#include "spirv/library.h"

namespace clsan::rewriter::spirv {

namespace {

constexpr unsigned char kPlainChecks[] = {
#include "checks_plain.inc"
};
constexpr unsigned char kChecksWithDetectors[] = {
#include "checks_with_detectors.inc"
};

}  // namespace

SpirvUnit Library::Unit(bool has_detectors) {
  const auto bytes = [](const auto& array) { return std::string(std::begin(array), std::end(array)); };
  return {has_detectors ? bytes(kChecksWithDetectors) : bytes(kPlainChecks)};
}

Library::Library(Module& module, size_t unit) : module_(module), unit_(unit) {
  module.capabilities.insert({spv::CapabilityInt8, spv::CapabilityInt64, spv::CapabilityLinkage});
  for (const auto& [id, function] : module.functions) {
    if (function.unit == unit) ids_[module.NameOf(id)] = id;
  }
}

Id Library::Call(Builder& build, const std::string& name, const std::vector<Id>& arguments) const {
  const Instruction& head = Find(name).head;
  Operands operands = {head.id};
  operands.insert(operands.end(), arguments.begin(), arguments.end());
  return build.Make(spv::OpFunctionCall, head.type, std::move(operands));
}

void Library::SetLocalGranuleBits(int bits) {
  Function& function = module_.functions.at(ids_.at("__clsan_local_granule_bits"));
  function.head.operands[0] = Literal(spv::FunctionControlInlineMask);
  function.code = {{spv::OpLabel, 0, module_.NewId()}, {spv::OpReturnValue, 0, 0, {module_.Number(bits)}}};
  module_.decorations.erase(function.head.id);
}

void Library::InlineAll() {
  for (auto& [id, function] : module_.functions) {
    if (function.unit == unit_) function.head.operands[0] = Literal(spv::FunctionControlInlineMask);
  }
}

}  // namespace clsan::rewriter::spirv
