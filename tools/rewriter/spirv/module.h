#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <optional>
#include <set>
#include <spirv/unified1/spirv.hpp>
#include <string>
#include <unordered_map>
#include <vector>

// SPIR-V is edited as it is. A trip through LLVM would tie clsan to the translator of the program's own compiler, and
// would not give back all that it was given.
namespace clsan::rewriter::spirv {

using Id = uint32_t;
using PlaceId = uint32_t;

// One word of one.
struct Operand {
  Operand(Id id) : word(id) {}
  Operand(uint32_t word, bool is_id) : word(word), is_id(is_id) {}

  uint32_t word;
  bool is_id = true;
};

using Operands = std::vector<Operand>;

inline Operand Literal(uint32_t word) { return {word, /*is_id=*/false}; }
void AppendText(Operands& operands, std::string_view text);
std::string TextAt(const Operands& operands, size_t first);

struct Instruction {
  uint32_t operator[](size_t operand) const { return operands.at(operand).word; }
  template <class... Ops>
  bool Is(Ops... ops) const {
    return ((op == ops) || ...);
  }

  spv::Op op = spv::OpNop;
  Id type = 0;
  Id id = 0;
  Operands operands{};
  PlaceId place = 0;
  bool is_foreign = false;  // A capability or a decoration that SPIRV-Tools does not know.
};

// "Load".
std::string NameOfOperation(const Instruction& instruction);

// With its labels, so that a block is split by adding some.
using Code = std::list<Instruction>;
using Position = Code::iterator;

struct Function {
  Instruction head{};
  std::vector<Instruction> parameters{};
  Code code{};  // Empty if it is imported.
  size_t unit = 0;
};

struct EntryPoint {
  Id function = 0;
  std::vector<Instruction> modes{};  // Without their first operand.
};

// In the source. Whatever is not known is empty.
struct Place {
  std::string file{};
  uint32_t line = 0;
  uint32_t column = 0;
  std::string name{};  // Of the function, or of what is declared there.
  PlaceId caller = 0;  // Where that function was inlined.
};

// All units of a program, with one set of ids, and with equal types and constants merged.
class Module {
 public:
  Id NewId() { return bound++; }
  // Returns the id of an equal one instead, if `tag` is the same too.
  Id Intern(Instruction global, const std::string& tag = "");
  void AddGlobal(Instruction global);

  Id Type(spv::Op op, Operands operands = {}) { return Intern({op, 0, 0, std::move(operands)}); }
  Id IntType(uint32_t bits);
  Id PointerType(uint32_t storage, Id pointee) { return Type(spv::OpTypePointer, {Literal(storage), pointee}); }
  Id Number(uint64_t value, uint32_t bits = 64);
  Id Zero(Id type);
  Id Undefined(Id type) { return Intern({spv::OpUndef, type}); }

  // An OpNop if there is none.
  const Instruction& Global(Id id) const;
  // Of an integer constant, with its sign extended.
  std::optional<int64_t> ValueOf(Id id) const;
  // Zero unless it is an integer type.
  uint32_t BitsOf(Id type) const { return Global(type).Is(spv::OpTypeInt) ? Global(type)[0] : 0; }
  bool IsPointer(Id type) const { return Global(type).Is(spv::OpTypePointer); }

  // Its operands start with the kind. Null if there is none.
  const Instruction* Decoration(Id id, uint32_t kind) const;
  bool IsPassedByValue(Id parameter) const;
  bool IsImported(Id id) const;
  // Empty if it has none.
  std::string NameOf(Id id) const;
  // Its decorations and its declaration.
  void CopyNotes(Id from, Id to);
  PlaceId AddPlace(Place place);

  uint32_t version = 0;
  Id bound = 1;
  std::set<uint32_t> capabilities;
  std::set<uint32_t> foreign_capabilities;
  std::set<std::string> extensions;
  std::map<std::string, Id> instruction_sets;
  Operands language;  // Of OpSource. Intel's compiler knows SYCL by it.
  std::map<std::string, EntryPoint> kernels;
  std::list<Instruction> globals;
  std::map<Id, Function> functions;
  std::unordered_map<Id, std::vector<Instruction>> decorations;  // Without their first operand.
  std::unordered_map<Id, std::string> names;                     // Of OpName.
  std::unordered_map<Id, Place> declarations;                    // From debug information.
  std::vector<Place> places{1};

 private:
  std::unordered_map<Id, const Instruction*> globals_by_id_;
  std::map<std::pair<std::vector<uint32_t>, std::string>, Id> interned_;
};

// What stands in place of ids that are gone.
class Aliases {
 public:
  void Add(Id gone, Id other) { aliases_[gone] = other; }
  bool Has(Id id) const { return aliases_.contains(id); }
  Id Resolve(Id id) const;
  void Apply(Instruction& instruction) const;

 private:
  std::unordered_map<Id, Id> aliases_;
};

}  // namespace clsan::rewriter::spirv
