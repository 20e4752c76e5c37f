#include "spirv/reader.h"

#include <algorithm>
#include <bit>

#include "refusal.h"
#include "spirv/parser.h"
#include "support/text.h"

namespace clsan::rewriter::spirv {

namespace {

constexpr uint32_t kUntypedPointers = 4473;  // Newer than the oldest headers that clsan builds with.

// Promises to the optimizer, which inlining or a check could make false.
bool IsHint(const Instruction& one) {
  return one.Is(spv::OpNop, spv::OpLoopMerge, spv::OpSelectionMerge, spv::OpLoopControlINTEL, spv::OpLifetimeStart,
                spv::OpLifetimeStop, spv::OpAssumeTrueKHR, spv::OpAliasDomainDeclINTEL, spv::OpAliasScopeDeclINTEL,
                spv::OpAliasScopeListDeclINTEL) ||
         (one.Is(spv::OpDecorate, spv::OpDecorateId) &&
          (one[1] == spv::DecorationAliasScopeINTEL || one[1] == spv::DecorationNoAliasINTEL));
}

void DropAliasScopes(Instruction& access) {
  const uint32_t scopes = spv::MemoryAccessAliasScopeINTELMaskMask | spv::MemoryAccessNoAliasINTELMaskMask;
  if (!access.Is(spv::OpLoad, spv::OpStore, spv::OpCopyMemory, spv::OpCopyMemorySized)) return;
  Operands& operands = access.operands;
  const auto mask = std::find_if(operands.begin(), operands.end(), [](const Operand& one) { return !one.is_id; });
  if (mask == operands.end()) return;
  const auto first = mask + 1 + (mask->word & spv::MemoryAccessAlignedMask ? 1 : 0);
  const int count = std::popcount(mask->word & scopes);
  mask->word &= ~scopes;
  operands.erase(first, first + count);
}

class UnitReader {
 public:
  UnitReader(const SpirvUnit& unit, size_t number, bool is_own, Module& module, Aliases& aliases)
      : unit_(unit), number_(number), is_own_(is_own), module_(module), aliases_(aliases) {}

  void Read() {
    for (Instruction& one : Parse(unit_.module, module_)) {
      if (IsHint(one)) continue;
      aliases_.Apply(one);
      if (function_ || one.Is(spv::OpFunction)) {
        TakeCode(std::move(one));
      } else if (!TakePreamble(one) && !TakeNote(one)) {
        TakeGlobal(std::move(one));
      }
    }
  }

 private:
  static Instruction WithoutTarget(Instruction note) {
    note.operands.erase(note.operands.begin());
    return note;
  }

  bool TakePreamble(const Instruction& one) {
    switch (one.op) {
      case spv::OpCapability:
        if (one[0] == kUntypedPointers) throw Refusal("its SPIR-V has untyped pointers");
        if (!is_own_) (one.is_foreign ? module_.foreign_capabilities : module_.capabilities).insert(one[0]);
        return true;
      case spv::OpExtension:
        module_.extensions.insert(TextAt(one.operands, 0));
        return true;
      case spv::OpExtInstImport:
        if (const auto [known, is_new] = module_.instruction_sets.try_emplace(TextAt(one.operands, 0), one.id); !is_new)
          aliases_.Add(one.id, known->second);
        return true;
      case spv::OpMemoryModel:
        if (one[0] != spv::AddressingModelPhysical64) throw Refusal("its SPIR-V does not have 64-bit addresses");
        return true;
      case spv::OpSource:
        if (!is_own_ && (module_.language.empty() || has_kernels_))
          module_.language = {Literal(one[0]), Literal(one[1])};
        return true;
      case spv::OpEntryPoint:
        has_kernels_ = true;
        module_.kernels.try_emplace(TextAt(one.operands, 2), EntryPoint{one[1]});
        return true;
      case spv::OpExecutionMode:
      case spv::OpExecutionModeId:
        for (auto& [name, kernel] : module_.kernels) {
          if (kernel.function == one[0]) kernel.modes.push_back(WithoutTarget(one));
        }
        return true;
      default:
        return false;
    }
  }

  bool TakeNote(const Instruction& one) {
    if (one.Is(spv::OpName)) {
      module_.names[one[0]] = TextAt(one.operands, 1);
    } else if (one.Is(spv::OpDecorate, spv::OpDecorateId, spv::OpDecorateString, spv::OpMemberDecorate)) {
      module_.decorations[one[0]].push_back(WithoutTarget(one));
    } else if (one.Is(spv::OpGroupDecorate)) {
      const std::vector<Instruction> group = module_.decorations[one[0]];
      for (size_t i = 1; i < one.operands.size(); ++i)
        std::copy(group.begin(), group.end(), std::back_inserter(module_.decorations[one[i]]));
    } else {
      return one.Is(spv::OpDecorationGroup, spv::OpGroupMemberDecorate, spv::OpMemberDecorateString);
    }
    return true;
  }

  void Specialize(Instruction& constant) {
    const Instruction* number = module_.Decoration(constant.id, spv::DecorationSpecId);
    const auto given = number ? unit_.specializations.find((*number)[1]) : unit_.specializations.end();
    const bool is_given = given != unit_.specializations.end();
    module_.decorations.erase(constant.id);
    if (!constant.Is(spv::OpSpecConstant)) {
      const bool is_true =
          is_given ? given->second.find_first_not_of('\0') != std::string::npos : constant.Is(spv::OpSpecConstantTrue);
      constant.op = is_true ? spv::OpConstantTrue : spv::OpConstantFalse;
      return;
    }
    constant.op = spv::OpConstant;
    if (!is_given) return;
    const size_t words = constant.operands.size();
    constant.operands.clear();
    AppendText(constant.operands, given->second);
    constant.operands.resize(words, Literal(0));
  }

  void TakeGlobal(Instruction one) {
    if (one.Is(spv::OpSpecConstant, spv::OpSpecConstantTrue, spv::OpSpecConstantFalse)) Specialize(one);
    if (one.Is(spv::OpTypeForwardPointer)) foretold_.insert(one[0]);
    const Id id = one.id;
    if (id == 0 || one.Is(spv::OpVariable) || foretold_.contains(id)) return module_.AddGlobal(std::move(one));
    // Drivers know some structures by their names.
    const std::string tag = one.Is(spv::OpTypeStruct)
                                ? Cat(module_.Decoration(id, spv::DecorationCPacked) != nullptr, module_.NameOf(id))
                                : "";
    if (const Id known = module_.Intern(std::move(one), tag); known != id) aliases_.Add(id, known);
  }

  void TakeCode(Instruction one) {
    if (one.Is(spv::OpFunction)) {
      function_ = &(module_.functions[one.id] = {.head = one, .unit = number_});
    } else if (one.Is(spv::OpFunctionEnd)) {
      function_ = nullptr;
    } else if (one.Is(spv::OpFunctionParameter)) {
      function_->parameters.push_back(std::move(one));
    } else {
      DropAliasScopes(one);
      function_->code.push_back(std::move(one));
    }
  }

  const SpirvUnit& unit_;
  const size_t number_;
  const bool is_own_;
  Module& module_;
  Aliases& aliases_;
  Function* function_ = nullptr;
  std::set<Id> foretold_;
  bool has_kernels_ = false;
};

// One definition stands for all that have its name, or else the first import.
void ResolveSymbols(const Module& module, Aliases& aliases) {
  std::vector<Id> symbols;
  for (const Instruction& global : module.globals) {
    if (global.Is(spv::OpVariable)) symbols.push_back(global.id);
  }
  for (const auto& [id, function] : module.functions) symbols.push_back(id);
  std::stable_partition(symbols.begin(), symbols.end(), [&](Id id) { return !module.IsImported(id); });
  std::map<std::string, Id> by_name;
  for (const Id id : symbols) {
    const Instruction* built_in = module.Decoration(id, spv::DecorationBuiltIn);
    const Instruction* linkage = module.Decoration(id, spv::DecorationLinkageAttributes);
    Id first = id;
    if (built_in) first = by_name.try_emplace(Cat("built-in ", (*built_in)[1]), first).first->second;
    if (linkage) first = by_name.try_emplace(TextAt(linkage->operands, 1), first).first->second;
    if (first != id) aliases.Add(id, first);
  }
}

}  // namespace

void ReadAndLink(const std::vector<SpirvUnit>& units, Module& module) {
  Aliases aliases;
  for (size_t i = 0; i < units.size(); ++i) UnitReader(units[i], i, i + 1 == units.size(), module, aliases).Read();
  ResolveSymbols(module, aliases);
  const auto apply = [&](auto& instructions) {
    for (Instruction& one : instructions) aliases.Apply(one);
  };
  apply(module.globals);
  for (auto& [id, function] : module.functions) apply(function.code);
  for (auto& [id, decorations] : module.decorations) apply(decorations);
  for (auto& [name, kernel] : module.kernels) apply(kernel.modes);
}

}  // namespace clsan::rewriter::spirv
