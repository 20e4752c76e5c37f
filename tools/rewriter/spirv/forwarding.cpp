#include "spirv/forwarding.h"

#include <algorithm>
#include <tuple>
#include <unordered_set>

#include "spirv/control_flow.h"

namespace clsan::rewriter::spirv {

namespace {

// Each round frees the variables whose addresses were kept in those of the last.
constexpr int kMostRounds = 16;

bool IsCopy(const Instruction& one) { return one.Is(spv::OpCopyMemory, spv::OpCopyMemorySized); }

bool IsPrivateVariable(const Body& body, Id id) {
  return body.Definition(id).Is(spv::OpVariable, spv::OpFunctionParameter) && body.SizeOfVariable(id) &&
         body.StorageOf(id) == spv::StorageClassFunction;
}

// A load, a store, or one end of a copy.
struct Use {
  // Unoptimized SYCL keeps an accessor's pointer beside arrays that it indexes. A number is taken not to be read from a
  // pointer, or written over one, by an index that has left its array.
  bool Overlaps(int64_t start, uint64_t bytes, bool is_pointer) const {
    if (!offset && !(is_pointer && limits)) return true;
    const auto [first, last] = offset ? std::pair(*offset, *offset) : *limits;
    return start < last + static_cast<int64_t>(size) && first < start + static_cast<int64_t>(bytes);
  }

  Position at;
  size_t block;
  size_t order;
  std::optional<int64_t> offset;  // Empty unless it is constant, and inside.
  uint64_t size;
  bool is_of_pointer = false;
  std::optional<std::pair<int64_t, int64_t>> limits{};  // Of a number's offset.
};

struct Variable {
  bool escapes = false;
  std::vector<Use> reads;
  std::vector<Use> writes;
};

using Variables = std::map<Id, Variable>;

void NoteUse(const Body& body, Use use, size_t operand, Variables& variables) {
  const Instruction& one = *use.at;
  if (!body.TypeOf(one[operand]).Is(spv::OpTypePointer)) return;
  const Address address = body.Trace(one[operand]);
  if (!IsPrivateVariable(body, address.root)) return;
  Variable& variable = variables[address.root];
  const bool is_access = IsCopy(one) ? operand < 2 : one.Is(spv::OpLoad, spv::OpStore) && operand == 0;
  if (!is_access || MemoryOperands::Of(one, operand).is_volatile) {
    variable.escapes = true;
    return;
  }
  const Id type = IsCopy(one) ? 0 : one.Is(spv::OpLoad) ? one.type : body.TypeOf(one[1]).id;
  const std::optional<uint64_t> size = IsCopy(one) ? SizeOfCopy(body, one) : StoredSizeOf(body.module, type);
  use.is_of_pointer = body.module.IsPointer(type);
  if (body.module.Global(type).Is(spv::OpTypeInt, spv::OpTypeFloat) && !address.offset) use.limits = address.limits;
  if (size && body.IsWithinVariable(address, *size)) use.offset = address.offset;
  use.size = size.value_or(0);
  (one.Is(spv::OpLoad) || operand == 1 ? variable.reads : variable.writes).push_back(use);
}

// Those of which every access is known.
Variables FindUnescaped(Body& body) {
  Variables variables;
  size_t blocks = 0;
  size_t order = 0;
  for (auto at = body.code.begin(); at != body.code.end(); ++at, ++order) {
    if (at->Is(spv::OpLabel)) ++blocks;
    if (body.IsCast(*at) || IsAccessChain(*at)) continue;
    for (size_t i = 0; i < at->operands.size(); ++i) {
      if (at->operands[i].is_id) NoteUse(body, {at, blocks - 1, order, std::nullopt, 0}, i, variables);
    }
  }
  std::erase_if(variables, [](const auto& entry) { return entry.second.escapes; });
  return variables;
}

class Forwarder {
 public:
  explicit Forwarder(Body& body) : body_(body), module_(body.module), flow_(body.code) {
    body.Reindex();
    variables_ = FindUnescaped(body);
  }

  // Memory stays as it was. So where a value is not known, it is loaded just after the write that may have changed it.
  void Run() {
    for (const auto& [id, variable] : variables_) {
      for (const Use& read : variable.reads) {
        if (read.offset && read.at->Is(spv::OpLoad) && IsWorthForwarding(read.at->type))
          aliases_.Add(read.at->id, ValueBefore({id, *read.offset, read.at->type}, read.block, read.order));
      }
    }
    for (const Instruction& one : body_.code) {
      // Equal structures have been merged.
      if (one.Is(spv::OpCopyObject, spv::OpCopyLogical) && one.type == body_.TypeOf(one[0]).id &&
          !module_.decorations.contains(one.id))
        aliases_.Add(one.id, one[0]);
    }
    while (RemoveTrivialPhis()) {
    }
    std::erase_if(body_.code, [&](const Instruction& one) { return aliases_.Has(one.id); });
    for (Instruction& one : body_.code) aliases_.Apply(one);
    body_.Reindex();
  }

 private:
  struct Slot {
    auto operator<=>(const Slot&) const = default;

    Id variable;
    int64_t offset;
    Id type;
  };

  bool IsWorthForwarding(Id type) const {
    return module_.Global(type).Is(spv::OpTypeInt, spv::OpTypePointer, spv::OpTypeImage, spv::OpTypeSampler);
  }

  Id Load(const Slot& slot, Position before) {
    Builder build(body_, before);
    const Id bytes = module_.PointerType(spv::StorageClassFunction, module_.IntType(8));
    const auto cast = [&](Id pointer, Id type) {
      return body_.TypeOf(pointer).id == type ? pointer : build.Make(spv::OpBitcast, type, {pointer});
    };
    const Id address = slot.offset == 0 ? slot.variable
                                        : build.Make(spv::OpInBoundsPtrAccessChain, bytes,
                                                     {cast(slot.variable, bytes), module_.Number(slot.offset)});
    const Id typed = cast(address, module_.PointerType(spv::StorageClassFunction, slot.type));
    return build.Make(spv::OpLoad, slot.type, {typed, Literal(spv::MemoryAccessAlignedMask), Literal(1)});
  }

  // Zero if it cannot be done.
  Id Reinterpret(Id value, Id type, Position before) {
    const Instruction& from = body_.TypeOf(value);
    const Instruction& to = module_.Global(type);
    if (from.id == type) return value;
    Builder build(body_, before);
    if (to.Is(spv::OpTypeInt)) return from.Is(spv::OpTypePointer) ? build.Bits(value) : 0;
    if (!to.Is(spv::OpTypePointer) || !from.Is(spv::OpTypePointer, spv::OpTypeInt)) return 0;
    if (from.Is(spv::OpTypePointer) && from[0] == to[0]) return build.Make(spv::OpBitcast, type, {value});
    return build.Make(spv::OpConvertUToPtr, type, {build.Bits(value)});
  }

  Id ValueWritten(const Slot& slot, const Use& write) {
    const uint64_t size = SizeOf(module_, slot.type);
    const Instruction& one = *write.at;
    if (one.Is(spv::OpStore) && write.offset == slot.offset && write.size == size) {
      if (body_.ParameterIndex(aliases_.Resolve(one[1])) && !module_.declarations.contains(aliases_.Resolve(one[1])) &&
          module_.declarations.contains(slot.variable))
        module_.declarations[aliases_.Resolve(one[1])] = {.name = module_.NameOf(slot.variable)};
      if (const Id value = Reinterpret(one[1], slot.type, write.at)) return value;
    } else if (IsCopy(one) && write.offset && slot.offset >= *write.offset &&
               slot.offset - *write.offset + size <= write.size) {
      const Address source = body_.Trace(one[1]);
      if (source.offset && variables_.contains(source.root) && body_.IsWithinVariable(source, write.size))
        return ValueBefore({source.root, *source.offset + slot.offset - *write.offset, slot.type}, write.block,
                           write.order);
    }
    return Load(slot, std::next(write.at));
  }

  Id ValueBefore(const Slot& slot, size_t block, size_t order) {
    const std::vector<Use>& writes = variables_.at(slot.variable).writes;
    auto write = std::partition_point(writes.begin(), writes.end(), [&](const Use& one) {
      return std::tie(one.block, one.order) < std::tie(block, order);
    });
    while (write != writes.begin() && (--write)->block == block) {
      if (!write->Overlaps(slot.offset, SizeOf(module_, slot.type), module_.IsPointer(slot.type))) continue;
      const std::pair key(slot, write->order);
      return written_.contains(key) ? written_[key] : written_[key] = ValueWritten(slot, *write);
    }
    return ValueAtStart(slot, block);
  }

  Id ValueAtStart(const Slot& slot, size_t number) {
    const std::pair key(slot, number);
    if (at_start_.contains(key)) return at_start_[key];
    const ControlFlow::Block& block = flow_.blocks[number];
    if (number == 0)
      return at_start_[key] =
                 body_.ParameterIndex(slot.variable) ? Load(slot, body_.Start()) : module_.Undefined(slot.type);
    if (block.predecessors.size() == 1) return at_start_[key] = ValueBefore(slot, block.predecessors[0], SIZE_MAX);
    const auto phi = body_.Insert(std::next(block.label), {spv::OpPhi, slot.type, module_.NewId()});
    at_start_[key] = phi->id;
    for (const size_t from : block.predecessors)
      phi->operands.insert(phi->operands.end(), {ValueBefore(slot, from, SIZE_MAX), flow_.blocks[from].label->id});
    return phi->id;
  }

  // Returns whether there were any.
  bool RemoveTrivialPhis() {
    bool has_removed = false;
    for (const Instruction& phi : body_.code) {
      if (!phi.Is(spv::OpPhi) || aliases_.Has(phi.id)) continue;
      std::set<Id> values;
      for (size_t i = 0; i < phi.operands.size(); i += 2) values.insert(aliases_.Resolve(phi[i]));
      values.erase(phi.id);
      if (values.size() != 1) continue;
      aliases_.Add(phi.id, *values.begin());
      has_removed = true;
    }
    return has_removed;
  }

  Body& body_;
  Module& module_;
  const ControlFlow flow_;
  Variables variables_;
  Aliases aliases_;
  std::map<std::pair<Slot, size_t>, Id> written_;
  std::map<std::pair<Slot, size_t>, Id> at_start_;
};

// Whether it needs no check, so that no finding goes with it.
bool IsHarmless(const Body& body, Id pointer, std::optional<uint64_t> size) {
  return size && body.IsWithinVariable(body.Trace(pointer), *size);
}

void RemoveUnusedValues(Body& body) {
  const auto is_pure = [&](const Instruction& one) {
    if (one.Is(spv::OpLoad))
      return !MemoryOperands::Of(one).is_volatile && IsHarmless(body, one[0], StoredSizeOf(body.module, one.type));
    return body.IsCast(one) || IsAccessChain(one) ||
           one.Is(spv::OpPhi, spv::OpVariable, spv::OpConvertPtrToU, spv::OpConvertUToPtr);
  };
  std::unordered_set<Id> used;
  std::vector<const Instruction*> pending;
  for (const Instruction& one : body.code) {
    if (is_pure(one)) continue;
    used.insert(one.id);
    pending.push_back(&one);
  }
  while (!pending.empty()) {
    const Instruction& user = *pending.back();
    pending.pop_back();
    for (const Operand& operand : user.operands) {
      if (operand.is_id && used.insert(operand.word).second) pending.push_back(&body.Definition(operand.word));
    }
  }
  std::erase_if(body.code, [&](const Instruction& one) { return !used.contains(one.id); });
  body.Reindex();
}

// Returns whether there were any.
bool RemoveUnreadWrites(Body& body) {
  std::vector<Position> unread;
  for (const auto& [id, variable] : FindUnescaped(body)) {
    for (const Use& write : variable.writes) {
      const auto reads_it = [&](const Use& read) {
        return !write.offset || read.Overlaps(*write.offset, write.size, write.is_of_pointer);
      };
      if (write.offset && std::none_of(variable.reads.begin(), variable.reads.end(), reads_it) &&
          (!IsCopy(*write.at) || IsHarmless(body, (*write.at)[1], write.size)))
        unread.push_back(write.at);
    }
  }
  for (const Position& write : unread) body.code.erase(write);
  return !unread.empty();
}

}  // namespace

void ForwardPrivateValues(Body& body) {
  bool has_changed = true;
  for (int round = 0; has_changed && round < kMostRounds; ++round) {
    Forwarder(body).Run();
    RemoveUnusedValues(body);
    has_changed = round == 0;
    while (RemoveUnreadWrites(body)) has_changed = true;
  }
}

// Forwarding has moved them to the start.
std::unordered_map<Id, ArgumentBytes> FindArgumentLoads(Body& body) {
  std::unordered_map<Id, ArgumentBytes> loads;
  for (auto at = body.Start(); at->Is(spv::OpLoad) || body.IsCast(*at) || IsAccessChain(*at); ++at) {
    if (!at->Is(spv::OpLoad)) continue;
    const Address address = body.Trace((*at)[0]);
    const std::optional<uint32_t> index = body.ParameterIndex(address.root);
    if (index && address.offset && body.IsWithinVariable(address, StoredSizeOf(body.module, at->type)))
      loads[at->id] = {*index, static_cast<uint64_t>(*address.offset)};
  }
  return loads;
}

}  // namespace clsan::rewriter::spirv
