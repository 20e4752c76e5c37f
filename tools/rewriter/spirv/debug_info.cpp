#include "spirv/debug_info.h"

#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>

#include <array>
#include <filesystem>

#include "refusal.h"

namespace clsan::rewriter::spirv {

namespace {

using Words = std::span<const uint32_t>;

// The sets of debug instructions agree in these numbers.
constexpr uint32_t kDebugGlobalVariable = NonSemanticShaderDebugInfo100DebugGlobalVariable;
constexpr uint32_t kDebugFunction = NonSemanticShaderDebugInfo100DebugFunction;
constexpr uint32_t kDebugBlock = NonSemanticShaderDebugInfo100DebugLexicalBlock;
constexpr uint32_t kDebugDiscriminator = NonSemanticShaderDebugInfo100DebugLexicalBlockDiscriminator;
constexpr uint32_t kDebugScope = NonSemanticShaderDebugInfo100DebugScope;
constexpr uint32_t kDebugNoScope = NonSemanticShaderDebugInfo100DebugNoScope;
constexpr uint32_t kDebugDeclare = NonSemanticShaderDebugInfo100DebugDeclare;
constexpr uint32_t kDebugValue = NonSemanticShaderDebugInfo100DebugValue;
constexpr uint32_t kDebugLine = NonSemanticShaderDebugInfo100DebugLine;
constexpr uint32_t kDebugNoLine = NonSemanticShaderDebugInfo100DebugNoLine;
constexpr uint32_t kExtInstWithForwardRefs = 4433;  // Newer than the oldest headers that clsan builds with.
constexpr int kDeepestScope = 1000;

std::string TextOf(Words words) {
  const std::string_view bytes(reinterpret_cast<const char*>(words.data()), words.size_bytes());
  return std::string(bytes.substr(0, bytes.find('\0')));
}

class DebugReader {
 public:
  // Where an instruction stands, as the instructions before it have said.
  struct Mark {
    auto operator<=>(const Mark&) const = default;

    Id scope = 0;
    Id inlined_at = 0;
    Id file = 0;
    uint32_t line = 0;
    uint32_t column = 0;
  };

  explicit DebugReader(Module& module) : module_(module) {}

  // Returns whether it is debug information.
  bool Take(uint32_t op, Words operands) {
    const Record all{.operands = operands};
    switch (op) {
      case spv::OpExtInstImport:
        return TakeImport(all[0], TextOf(all.From(1)));
      case spv::OpExtInst:
      case kExtInstWithForwardRefs:
        if (sets_.contains(all[2])) TakeRecord(all[1], {all[3], all.From(4), sets_[all[2]]});
        return sets_.contains(all[2]);
      case spv::OpString:
        texts_[all[0]] = TextOf(all.From(1));
        return true;
      case spv::OpLine:
      case spv::OpNoLine:
        mark = {mark.scope, mark.inlined_at, all[0], all[1], all[2]};
        return true;
      case spv::OpConstant:
        numbers_[all[1]] = all[2];
        return false;
      case spv::OpLabel:
        mark = {};
        return false;
      default:
        return op == spv::OpSourceContinued || op == spv::OpSourceExtension || op == spv::OpModuleProcessed ||
               op == spv::OpMemberName;
    }
  }

  PlaceId PlaceAt(const Mark& at, int depth = 0) {
    if (at == Mark() || depth > kDeepestScope) return 0;
    if (places_.contains(at)) return places_[at];
    Place place{FileOf(at.file != 0 ? at.file : SourceOfScope(at.scope)), at.line, at.column,
                FunctionOfScope(at.scope)};
    if (const Record call = Find(at.inlined_at); at.inlined_at != 0) {
      const size_t scope = call.set.has_call_columns ? 2 : 1;
      place.caller =
          PlaceAt({call[scope], call[scope + 1], 0, Number(call, 0), scope == 2 ? Number(call, 1) : 0}, depth + 1);
    }
    return places_[at] = module_.AddPlace(std::move(place));
  }

  void AddDeclarations(Id id_base) {
    for (const auto& [value, variable] : declared_) {
      const Record record = Find(variable);
      const std::string& name = texts_[record[0]];
      if (!name.empty() && name != "this")
        module_.declarations.try_emplace(id_base + value, Place{FileOf(record[2]), Number(record, 3), 0, name});
    }
  }

  Mark mark;

 private:
  struct Set {
    bool is_debug = false;
    bool has_numbers_as_ids = false;
    bool has_call_columns = false;
  };

  struct Record {
    // Optional operands are zero.
    uint32_t operator[](size_t index) const { return index < operands.size() ? operands[index] : 0; }
    Words From(size_t index) const { return operands.subspan(std::min(index, operands.size())); }

    uint32_t kind = 0;
    Words operands{};
    Set set{};
  };

  bool TakeImport(Id id, const std::string& name) {
    const bool is_debug = name.find("DebugInfo") != std::string::npos || name == "SPIRV.debug";
    const bool is_non_semantic = name.starts_with("NonSemantic.");
    if (is_debug || is_non_semantic) sets_[id] = {is_debug, is_non_semantic, name.ends_with(".200")};
    return is_debug || is_non_semantic;
  }

  void TakeRecord(Id id, const Record& record) {
    if (!record.set.is_debug) return;
    records_[id] = record;
    if (record.kind == kDebugScope || record.kind == kDebugNoScope) {
      mark.scope = record[0];
      mark.inlined_at = record[1];
    } else if (record.kind == kDebugLine || record.kind == kDebugNoLine) {
      mark = {mark.scope, mark.inlined_at, record[0], Number(record, 1), Number(record, 3)};
    } else if (record.kind == kDebugDeclare || record.kind == kDebugValue) {
      declared_.emplace_back(record[1], record[0]);
    } else if (record.kind == kDebugGlobalVariable) {
      declared_.emplace_back(record[7], id);
    }
  }

  Record Find(Id id) const { return records_.contains(id) ? records_.at(id) : Record(); }

  uint32_t Number(const Record& record, size_t index) {
    return record.set.has_numbers_as_ids ? numbers_[record[index]] : record[index];
  }

  // Of a string or a DebugSource.
  std::string FileOf(Id id) {
    return std::filesystem::path(texts_[records_.contains(id) ? Find(id)[0] : id]).lexically_normal();
  }

  Id SourceOfScope(Id scope) const { return Find(scope)[Find(scope).kind == kDebugFunction ? 2 : 0]; }

  std::string FunctionOfScope(Id id) {
    Record scope = Find(id);
    for (int depth = 0; depth < kDeepestScope && (scope.kind == kDebugBlock || scope.kind == kDebugDiscriminator);
         ++depth)
      scope = Find(scope[scope.kind == kDebugBlock ? 3 : 2]);
    if (scope.kind != kDebugFunction) return "";
    return texts_[scope[6]].empty() ? texts_[scope[0]] : texts_[scope[6]];
  }

  Module& module_;
  std::map<Id, Set> sets_;
  std::unordered_map<Id, Record> records_;
  std::unordered_map<Id, std::string> texts_;
  std::unordered_map<Id, uint32_t> numbers_;
  std::vector<std::pair<Id, Id>> declared_;  // A value, and the record of its variable.
  std::map<Mark, PlaceId> places_;
};

}  // namespace

Stripped::Stripped(std::span<const uint32_t> unit, Id id_base, Module& module)
    : words(unit.begin(), unit.begin() + kHeaderWords) {
  DebugReader reader(module);
  std::vector<DebugReader::Mark> marks;
  for (Words rest = unit.subspan(kHeaderWords); !rest.empty();) {
    const size_t count = rest[0] >> spv::WordCountShift;
    if (count == 0 || count > rest.size()) throw Refusal("its SPIR-V is cut short");
    if (!reader.Take(rest[0] & spv::OpCodeMask, rest.subspan(1, count - 1))) {
      words.insert(words.end(), rest.begin(), rest.begin() + static_cast<ptrdiff_t>(count));
      marks.push_back(reader.mark);
    }
    rest = rest.subspan(count);
  }
  for (const DebugReader::Mark& mark : marks) places.push_back(reader.PlaceAt(mark));
  reader.AddDeclarations(id_base);
}

}  // namespace clsan::rewriter::spirv
