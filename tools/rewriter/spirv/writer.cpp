#include "spirv/writer.h"

#include <span>
#include <spirv-tools/libspirv.hpp>

#include "refusal.h"
#include "support/text.h"

namespace clsan::rewriter::spirv {

namespace {

// From here on, a kernel lists all variables that it uses, and not only its inputs.
constexpr uint32_t kVersion14 = 0x10400;

class Writer {
 public:
  // For the validator, `relaxed` is that order of atomics. Then it is spared what clsan only passes on: foreign
  // instructions, and the orders that compilers get wrong.
  explicit Writer(const Module& module, Id relaxed = 0) : module_(module), relaxed_(relaxed) {
    if (relaxed != 0) used_ = {relaxed, module.Global(relaxed).type};
  }

  std::vector<uint32_t> Write() {
    words_ = {spv::MagicNumber, module_.version, 0, module_.bound, 0};
    for (const auto& [name, kernel] : module_.kernels) used_.merge(UsedBy(module_, kernel));
    PutPreamble();
    PutNotes();
    for (const Instruction& global : module_.globals) {
      if (used_.contains(global.Is(spv::OpTypeForwardPointer) ? global[0] : global.id)) Put(global);
    }
    for (const bool is_imported : {true, false}) {
      for (const auto& [id, function] : module_.functions) {
        if (used_.contains(id) && function.code.empty() == is_imported) PutFunction(function);
      }
    }
    return std::move(words_);
  }

 private:
  void Put(const Instruction& one, Id target = 0) {
    if (one.is_foreign && relaxed_ != 0) return;
    const size_t start = words_.size();
    words_.push_back(0);
    for (const Id id : {target, one.type, one.id}) {
      if (id != 0) words_.push_back(id);
    }
    for (const Operand& operand : one.operands) words_.push_back(operand.word);
    words_[start] = static_cast<uint32_t>(words_.size() - start) << spv::WordCountShift | one.op;
  }

  void PutFunction(const Function& function) {
    Put(function.head);
    for (const Instruction& parameter : function.parameters) Put(parameter);
    for (Instruction one : function.code) {
      if (relaxed_ != 0 && NameOfOperation(one).starts_with("Atomic")) {
        one.operands.at(2) = relaxed_;
        if (one.Is(spv::OpAtomicCompareExchange, spv::OpAtomicCompareExchangeWeak)) one.operands.at(3) = relaxed_;
      }
      Put(one);
    }
    Put({spv::OpFunctionEnd});
  }

  static Instruction WithText(Instruction start, std::string_view text) {
    AppendText(start.operands, text);
    return start;
  }

  void PutPreamble() {
    for (const uint32_t capability : module_.capabilities) Put({spv::OpCapability, 0, 0, {Literal(capability)}});
    for (const uint32_t capability : module_.foreign_capabilities)
      Put({.op = spv::OpCapability, .operands = {Literal(capability)}, .is_foreign = true});
    for (const std::string& extension : module_.extensions) Put(WithText({spv::OpExtension}, extension));
    for (const auto& [name, id] : module_.instruction_sets) Put(WithText({spv::OpExtInstImport, 0, id}, name));
    Put({spv::OpMemoryModel, 0, 0, {Literal(spv::AddressingModelPhysical64), Literal(spv::MemoryModelOpenCL)}});
    for (const auto& [name, kernel] : module_.kernels) {
      Instruction entry =
          WithText({spv::OpEntryPoint, 0, 0, {Literal(spv::ExecutionModelKernel), kernel.function}}, name);
      for (const Id id : UsedBy(module_, kernel)) {
        const Instruction& global = module_.Global(id);
        if (global.Is(spv::OpVariable) && (module_.version >= kVersion14 || global[0] == spv::StorageClassInput))
          entry.operands.emplace_back(id);
      }
      Put(entry);
    }
    for (const auto& [name, kernel] : module_.kernels) {
      for (const Instruction& mode : kernel.modes) Put(mode, kernel.function);
    }
    if (!module_.language.empty()) Put({spv::OpSource, 0, 0, module_.language});
  }

  void PutNotes() {
    for (const Id id : used_) {
      if (module_.names.contains(id) && module_.Global(id).Is(spv::OpVariable, spv::OpTypeStruct))
        Put(WithText({spv::OpName}, module_.names.at(id)), id);
    }
    for (const Id id : used_) {
      if (!module_.decorations.contains(id)) continue;
      for (const Instruction& decoration : module_.decorations.at(id)) {
        const bool is_export = decoration.Is(spv::OpDecorate) && decoration[0] == spv::DecorationLinkageAttributes &&
                               !module_.IsImported(id) && module_.functions.contains(id);
        if (!is_export) Put(decoration, id);
      }
    }
  }

  const Module& module_;
  const Id relaxed_;
  std::set<Id> used_;
  std::vector<uint32_t> words_;
};

}  // namespace

std::set<Id> UsedBy(const Module& module, const EntryPoint& kernel) {
  std::set<Id> used;
  std::vector<Id> pending;
  const auto use = [&](Id id) {
    if (id != 0 && used.insert(id).second) pending.push_back(id);
  };
  const auto use_all = [&](const auto& instructions) {
    for (const Instruction& one : instructions) {
      use(one.id);
      use(one.type);
      for (const Operand& operand : one.operands) use(operand.is_id ? operand.word : 0);
    }
  };
  use(kernel.function);
  use_all(kernel.modes);
  while (!pending.empty()) {
    const Id id = pending.back();
    pending.pop_back();
    use_all(std::span(&module.Global(id), 1));
    if (module.decorations.contains(id)) use_all(module.decorations.at(id));
    if (const auto function = module.functions.find(id); function != module.functions.end()) {
      use_all(std::span(&function->second.head, 1));
      use_all(function->second.parameters);
      use_all(function->second.code);
    }
  }
  return used;
}

std::string WriteAndValidate(Module& module) {
  std::vector<uint32_t> words = Writer(module, module.Number(spv::MemorySemanticsMaskNone, 32)).Write();
  std::string complaint;
  spvtools::SpirvTools tools(SPV_ENV_UNIVERSAL_1_6);
  tools.SetMessageConsumer([&](spv_message_level_t, const char*, const spv_position_t&, std::string_view message) {
    complaint = message.substr(0, std::min<size_t>(message.find('\n'), 200));
  });
  spvtools::ValidatorOptions options;
  options.SetUniversalLimit(spv_validator_limit_max_id_bound, module.bound);
  if (!tools.Validate(words.data(), words.size(), options))
    throw Refusal(Cat("the checked copy of its SPIR-V is not valid: ", complaint));
  words = Writer(module).Write();
  return {reinterpret_cast<const char*>(words.data()), words.size() * sizeof(uint32_t)};
}

}  // namespace clsan::rewriter::spirv
