#include "spirv/module.h"

#include <spirv-tools/libspirv.h>

#include <algorithm>
#include <cstring>

namespace clsan::rewriter::spirv {

void AppendText(Operands& operands, std::string_view text) {
  for (size_t at = 0; at <= text.size(); at += sizeof(uint32_t)) {
    uint32_t word = 0;
    std::memcpy(&word, text.data() + at, std::min(sizeof word, text.size() - at));
    operands.push_back(Literal(word));
  }
}

std::string TextAt(const Operands& operands, size_t first) {
  std::string text;
  for (size_t i = first; i < operands.size(); ++i)
    text.append(reinterpret_cast<const char*>(&operands[i].word), sizeof(uint32_t));
  return text.substr(0, text.find('\0'));
}

std::string NameOfOperation(const Instruction& instruction) { return spvOpcodeString(instruction.op); }

Id Module::Intern(Instruction global, const std::string& tag) {
  std::vector<uint32_t> words = {global.op, global.type};
  for (const Operand& operand : global.operands) words.push_back(operand.word);
  const auto [known, is_new] = interned_.try_emplace({std::move(words), tag}, global.id);
  if (!is_new) return known->second;
  if (global.id == 0) known->second = global.id = NewId();
  AddGlobal(std::move(global));
  return known->second;
}

void Module::AddGlobal(Instruction global) {
  const Instruction& added = globals.emplace_back(std::move(global));
  if (added.id != 0) globals_by_id_[added.id] = &added;
}

Id Module::IntType(uint32_t bits) {
  if (bits == 8) capabilities.insert(spv::CapabilityInt8);
  if (bits == 16) capabilities.insert(spv::CapabilityInt16);
  if (bits == 64) capabilities.insert(spv::CapabilityInt64);
  return Type(spv::OpTypeInt, {Literal(bits), Literal(0)});
}

Id Module::Number(uint64_t value, uint32_t bits) {
  Operands words = {Literal(static_cast<uint32_t>(value))};
  if (bits == 64) words.push_back(Literal(value >> 32));
  return Intern({spv::OpConstant, IntType(bits), 0, std::move(words)});
}

// Older translators, which drivers have inside them, abort on a null scalar.
Id Module::Zero(Id type) {
  const Instruction& shape = Global(type);
  if (shape.Is(spv::OpTypeImage, spv::OpTypeSampler)) return Undefined(type);
  if (shape.Is(spv::OpTypeBool)) return Intern({spv::OpConstantFalse, type});
  if (!shape.Is(spv::OpTypeInt, spv::OpTypeFloat)) return Intern({spv::OpConstantNull, type});
  return Intern({spv::OpConstant, type, 0, Operands((shape[0] + 31) / 32, Literal(0))});
}

const Instruction& Module::Global(Id id) const {
  static const Instruction none;
  const auto found = globals_by_id_.find(id);
  return found == globals_by_id_.end() ? none : *found->second;
}

std::optional<int64_t> Module::ValueOf(Id id) const {
  const Instruction& constant = Global(id);
  const uint32_t bits = BitsOf(constant.type);
  if (bits == 0 || bits > 64) return std::nullopt;
  const auto extended = [&](uint64_t value) { return static_cast<int64_t>(value << (64 - bits)) >> (64 - bits); };
  if (constant.Is(spv::OpConstantNull)) return 0;
  if (constant.Is(spv::OpConstant)) return extended(constant[0] | (bits > 32 ? uint64_t{constant[1]} << 32 : 0));
  if (!constant.Is(spv::OpSpecConstantOp)) return std::nullopt;
  // Enough for the length of an array.
  const std::optional<uint64_t> left = ValueOf(constant[1]);
  const std::optional<uint64_t> right = constant.operands.size() > 2 ? ValueOf(constant[2]) : 0;
  if (!left || !right) return std::nullopt;
  switch (constant[0]) {
    case spv::OpIAdd:
      return extended(*left + *right);
    case spv::OpISub:
      return extended(*left - *right);
    case spv::OpIMul:
      return extended(*left * *right);
    default:
      return std::nullopt;
  }
}

const Instruction* Module::Decoration(Id id, uint32_t kind) const {
  const auto all = decorations.find(id);
  if (all == decorations.end()) return nullptr;
  const auto found = std::find_if(all->second.begin(), all->second.end(), [&](const Instruction& one) {
    return !one.Is(spv::OpMemberDecorate) && one[0] == kind;
  });
  return found == all->second.end() ? nullptr : &*found;
}

bool Module::IsPassedByValue(Id parameter) const {
  const auto all = decorations.find(parameter);
  return all != decorations.end() && std::any_of(all->second.begin(), all->second.end(), [](const Instruction& one) {
           return one[0] == spv::DecorationFuncParamAttr && one[1] == spv::FunctionParameterAttributeByVal;
         });
}

bool Module::IsImported(Id id) const {
  const Instruction* linkage = Decoration(id, spv::DecorationLinkageAttributes);
  return linkage && linkage->operands.back().word == spv::LinkageTypeImport;
}

std::string Module::NameOf(Id id) const {
  if (const auto declared = declarations.find(id); declared != declarations.end()) return declared->second.name;
  if (const Instruction* linkage = Decoration(id, spv::DecorationLinkageAttributes))
    return TextAt(linkage->operands, 1);
  return names.contains(id) ? names.at(id) : "";
}

void Module::CopyNotes(Id from, Id to) {
  const auto copy = [&](auto& notes) {
    if (notes.contains(from)) notes.emplace(to, notes.at(from));
  };
  copy(decorations);
  copy(names);
  copy(declarations);
}

PlaceId Module::AddPlace(Place place) {
  places.push_back(std::move(place));
  return static_cast<PlaceId>(places.size() - 1);
}

Id Aliases::Resolve(Id id) const {
  for (auto found = aliases_.find(id); found != aliases_.end(); found = aliases_.find(id)) id = found->second;
  return id;
}

void Aliases::Apply(Instruction& instruction) const {
  instruction.type = Resolve(instruction.type);
  for (Operand& operand : instruction.operands) {
    if (operand.is_id) operand.word = Resolve(operand.word);
  }
}

}  // namespace clsan::rewriter::spirv
