#include "spirv/parser.h"

#include <spirv-tools/libspirv.h>

#include <algorithm>
#include <cstring>
#include <memory>

#include "refusal.h"
#include "spirv/debug_info.h"
#include "support/text.h"

namespace clsan::rewriter::spirv {

namespace {

constexpr Id kMostIds = 1 << 26;

std::vector<uint32_t> WordsOf(const std::string& bytes) {
  std::vector<uint32_t> words(bytes.size() / sizeof(uint32_t));
  if (words.size() < kHeaderWords) throw Refusal("its SPIR-V is cut short");
  std::memcpy(words.data(), bytes.data(), words.size() * sizeof(uint32_t));
  if (words[0] == __builtin_bswap32(spv::MagicNumber))
    std::transform(words.begin(), words.end(), words.begin(), [](uint32_t word) { return __builtin_bswap32(word); });
  if (words[0] != spv::MagicNumber) throw Refusal("its intermediate language is not SPIR-V");
  return words;
}

Instruction InstructionFrom(const spv_parsed_instruction_t& parsed, Id id_base) {
  Instruction instruction{static_cast<spv::Op>(parsed.opcode), parsed.type_id == 0 ? 0 : id_base + parsed.type_id,
                          parsed.result_id == 0 ? 0 : id_base + parsed.result_id};
  const size_t skipped = (parsed.type_id != 0) + (parsed.result_id != 0);
  for (const spv_parsed_operand_t& operand : std::span(parsed.operands, parsed.num_operands).subspan(skipped)) {
    const bool is_id = operand.type == SPV_OPERAND_TYPE_ID || operand.type == SPV_OPERAND_TYPE_TYPE_ID ||
                       operand.type == SPV_OPERAND_TYPE_SCOPE_ID ||
                       operand.type == SPV_OPERAND_TYPE_MEMORY_SEMANTICS_ID;
    for (const uint32_t word : std::span(parsed.words + operand.offset, operand.num_words))
      instruction.operands.emplace_back(is_id ? id_base + word : word, is_id);
  }
  return instruction;
}

class Parser {
 public:
  explicit Parser(Id id_base) : id_base_(id_base) {}

  std::vector<Instruction> Run(const Stripped& unit) {
    const std::span<const uint32_t> all = unit.words;
    header_.assign(all.begin(), all.begin() + kHeaderWords);
    std::vector<uint32_t> known = header_;
    auto place = unit.places.begin();
    for (size_t at = kHeaderWords, count = 0; at < all.size(); at += count, ++place) {
      const std::span<const uint32_t> one = all.subspan(at, count = all[at] >> spv::WordCountShift);
      if (TakeIfForeign(one)) continue;
      known.insert(known.end(), one.begin(), one.end());
      places_.push_back(*place);
    }
    const auto take = [](void* data, const spv_parsed_instruction_t* parsed) {
      Parser& self = *static_cast<Parser*>(data);
      self.instructions_.push_back(InstructionFrom(*parsed, self.id_base_));
      self.instructions_.back().place = self.places_[self.parsed_++];
      return SPV_SUCCESS;
    };
    spv_diagnostic diagnostic = nullptr;
    if (spvBinaryParse(context_.get(), this, known.data(), known.size(), nullptr, take, &diagnostic) != SPV_SUCCESS)
      throw Refusal(Cat("its SPIR-V is damaged, or needs a clsan built with a SPIRV-Tools newer than ",
                        spvSoftwareVersionString(), ": ", diagnostic ? diagnostic->error : ""));
    return std::move(instructions_);
  }

 private:
  // Vendors add these faster than any grammar follows. Their operands are numbers, so they can be passed on unread.
  bool TakeIfForeign(std::span<const uint32_t> one) {
    const auto op = static_cast<spv::Op>(one[0] & spv::OpCodeMask);
    const size_t kind = op == spv::OpCapability ? 1 : 2;
    if ((op != spv::OpCapability && op != spv::OpDecorate) || one.size() <= kind) return false;
    const auto [is_foreign, is_new] = is_foreign_.try_emplace({op, one[kind]});
    if (is_new) {
      std::vector<uint32_t> alone = header_;
      alone.insert(alone.end(), one.begin(), one.end());
      is_foreign->second =
          spvBinaryParse(context_.get(), nullptr, alone.data(), alone.size(), nullptr, nullptr, nullptr) != SPV_SUCCESS;
    }
    if (!is_foreign->second) return false;
    Instruction& taken = instructions_.emplace_back(Instruction{.op = op, .is_foreign = true});
    for (size_t i = 1; i < one.size(); ++i) taken.operands.push_back(i < kind ? id_base_ + one[i] : Literal(one[i]));
    return true;
  }

  const Id id_base_;
  const std::unique_ptr<spv_context_t, void (*)(spv_context)> context_{spvContextCreate(SPV_ENV_UNIVERSAL_1_6),
                                                                       spvContextDestroy};
  std::vector<uint32_t> header_;
  std::map<std::pair<spv::Op, uint32_t>, bool> is_foreign_;
  std::vector<Instruction> instructions_;
  std::vector<PlaceId> places_;
  size_t parsed_ = 0;
};

}  // namespace

std::vector<Instruction> Parse(const std::string& bytes, Module& module) {
  const std::vector<uint32_t> words = WordsOf(bytes);
  const Id id_base = module.bound;
  if (words[3] > kMostIds - id_base) throw Refusal("its SPIR-V has too many ids");
  module.bound += words[3];
  module.version = std::max(module.version, words[1]);
  return Parser(id_base).Run(Stripped(words, id_base, module));
}

}  // namespace clsan::rewriter::spirv
