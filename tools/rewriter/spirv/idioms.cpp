#include "spirv/idioms.h"

#include <algorithm>

#include "spirv/accesses.h"

namespace clsan::rewriter::spirv {

namespace {

constexpr int kLongestUpdate = 5;
constexpr uint32_t kEveryLane = UINT32_MAX;

// The vector that it changes a part of, or zero.
Id VectorKeptBy(const Instruction& one) {
  return one.Is(spv::OpCompositeInsert)                             ? one[1]
         : one.Is(spv::OpVectorInsertDynamic, spv::OpVectorShuffle) ? one[0]
                                                                    : 0;
}

}  // namespace

uint32_t UndefinedLanes(const Body& body, Id value, int depth) {
  const Instruction& one = body.Definition(value);
  if (one.Is(spv::OpUndef)) return kEveryLane;
  if (one.Is(spv::OpLoad) || depth == kLongestUpdate) return 0;
  const auto of = [&](size_t operand) { return UndefinedLanes(body, one[operand], depth + 1); };
  const auto count_of = [&](Id id) { return Lanes::Of(body.module, body.Definition(id).type).count; };
  if (one.Is(spv::OpCompositeInsert) && count_of(value) > 1) return (of(1) & ~(1U << one[2])) | (of(0) & 1) << one[2];
  if (one.Is(spv::OpCompositeExtract)) return count_of(one[0]) > 1 ? of(0) >> one[1] & 1 : 0;
  uint32_t lanes = 0;
  if (one.Is(spv::OpVectorShuffle)) {
    const uint32_t first = count_of(one[0]);
    const uint64_t given = (of(0) & ((uint64_t{1} << first) - 1)) | uint64_t{of(1)} << first;
    for (size_t i = 2; i < one.operands.size(); ++i)
      lanes |= (one[i] == kEveryLane ? 1 : given >> one[i] & 1) << (i - 2);
    return lanes;
  }
  const bool lists_lanes =
      one.Is(spv::OpConstantComposite, spv::OpCompositeConstruct) && count_of(value) == one.operands.size();
  for (size_t i = 0; i < one.operands.size(); ++i) {
    if (!one.operands[i].is_id) continue;
    lanes |= lists_lanes ? (of(i) & 1) << i : count_of(one[i]) == count_of(value) ? of(i) : 0;
  }
  return lanes;
}

Idioms::Idioms(const Body& body) : body_(body) {
  Id block = 0;
  for (const Instruction& one : body.code) {
    blocks_[&one] = block = one.Is(spv::OpLabel) ? one.id : block;
    for (const Operand& operand : one.operands) {
      if (operand.is_id) users_.emplace(operand.word, &one);
    }
  }
  std::unordered_map<Id, const Instruction*> loads;  // The last through each pointer.
  for (const Instruction& one : body.code) {
    if (one.Is(spv::OpLabel) || HasExecutionScope(one)) loads = {};
    if (one.Is(spv::OpLoad)) loads[one[0]] = &one;
    if (one.Is(spv::OpStore)) FindUpdate(one, loads);
  }
}

bool Idioms::DependsOn(Id value, Id load, int depth) const {
  const Instruction& one = body_.Definition(value);
  if (value == load || depth == kLongestUpdate || one.Is(spv::OpLoad, spv::OpPhi)) return value == load;
  return std::any_of(one.operands.begin(), one.operands.end(),
                     [&](const Operand& operand) { return operand.is_id && DependsOn(operand.word, load, depth + 1); });
}

void Idioms::FindUpdate(const Instruction& store, const std::unordered_map<Id, const Instruction*>& loads) {
  const auto found = loads.find(store[0]);
  if (found == loads.end() || updates_.contains(found->second)) return;
  const Instruction& load = *found->second;
  Id kept = store[1];
  while (body_.TypeOf(kept).Is(spv::OpTypeVector) && users_.count(kept) == 1 &&
         VectorKeptBy(body_.Definition(kept)) != 0)
    kept = VectorKeptBy(body_.Definition(kept));
  const bool only_keeps = kept == load.id && kept != store[1] && users_.count(kept) == 1;
  const Place& from = body_.module.places[load.place];
  const Place& to = body_.module.places[store.place];
  if (only_keeps || (from.line == to.line && from.file == to.file && DependsOn(store[1], load.id, 0)))
    updates_[&load] = updates_[&store] = {&load, &store, !only_keeps};
}

const Idioms::Update* Idioms::UpdateOf(const Instruction& access) const {
  return updates_.contains(&access) ? &updates_.at(&access) : nullptr;
}

bool Idioms::IsSurelyUsed(const Instruction& value, int depth) const {
  const auto [first, end] = users_.equal_range(value.id);
  return depth < kLongestUpdate && std::any_of(first, end, [&](const auto& entry) {
           const Instruction& user = *entry.second;
           if (blocks_.at(&user) != blocks_.at(&value) ||
               user.Is(spv::OpSelect, spv::OpPhi, spv::OpLogicalAnd, spv::OpLogicalOr, spv::OpBitwiseAnd,
                       spv::OpBitwiseOr))
             return false;
           return user.id == 0 || IsSurelyUsed(user, depth + 1);
         });
}

bool Idioms::MayBeSpeculative(const Instruction& load) const {
  return load.Is(spv::OpLoad) && body_.IsWithinVariable(body_.Trace(load[0]), 1) && !IsSurelyUsed(load, 0);
}

std::optional<uint32_t> Idioms::ChangedLanes(Id value, const Instruction& load) const {
  const Instruction& one = body_.Definition(value);
  if (value == load.id || VectorKeptBy(one) == 0) return value == load.id ? 0 : kEveryLane;
  std::optional<uint32_t> lanes = ChangedLanes(VectorKeptBy(one), load);
  if (!lanes || lanes == kEveryLane) return lanes;
  if (one.Is(spv::OpVectorInsertDynamic)) return std::nullopt;
  if (one.Is(spv::OpCompositeInsert)) return *lanes | 1U << one[2];
  for (uint32_t lane = 0; lane + 2 < one.operands.size(); ++lane) *lanes |= (one[lane + 2] != lane) << lane;
  return lanes;
}

std::optional<uint32_t> Idioms::UsedLanes(const Instruction& load) const {
  const uint32_t count = Lanes::Of(body_.module, load.type).count;
  uint32_t lanes = 0;
  for (auto [entry, end] = users_.equal_range(load.id); entry != end; ++entry) {
    const Instruction& user = *entry->second;
    if (user.Is(spv::OpVectorExtractDynamic)) return std::nullopt;
    if (user.Is(spv::OpCompositeExtract)) {
      lanes |= 1U << user[1];
    } else if (user.Is(spv::OpVectorShuffle) && user[0] == load.id) {
      for (size_t i = 2; i < user.operands.size(); ++i) lanes |= user[i] < count ? 1U << user[i] : 0;
    } else {
      return kEveryLane;
    }
  }
  return lanes;
}

std::optional<uint32_t> Idioms::LanesOf(const Instruction& access) const {
  if (!access.Is(spv::OpLoad, spv::OpStore) || !body_.module.Global(body_.TypeOf(access[0])[1]).Is(spv::OpTypeVector))
    return 0;
  const Update* update = UpdateOf(access);
  const std::optional<uint32_t> changed = update ? ChangedLanes((*update->store)[1], *update->load) : kEveryLane;
  // The store stands for the load of an update in part.
  if (access.Is(spv::OpLoad) && changed != kEveryLane) return std::nullopt;
  const std::optional<uint32_t> lanes = access.Is(spv::OpLoad) ? UsedLanes(access) : changed;
  return lanes == kEveryLane ? 0 : lanes;
}

}  // namespace clsan::rewriter::spirv
