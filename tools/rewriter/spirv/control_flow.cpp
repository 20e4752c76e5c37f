#include "spirv/control_flow.h"

#include <algorithm>
#include <utility>

#include "refusal.h"
#include "support/text.h"

namespace clsan::rewriter::spirv {

namespace {

std::vector<Id> TargetsOf(const Instruction& terminator) {
  std::vector<Id> targets;
  if (!terminator.Is(spv::OpBranch, spv::OpBranchConditional, spv::OpSwitch)) return targets;
  for (size_t i = terminator.Is(spv::OpBranch) ? 0 : 1; i < terminator.operands.size(); ++i) {
    if (terminator.operands[i].is_id) AppendUnique(targets, terminator[i]);
  }
  return targets;
}

}  // namespace

ControlFlow::ControlFlow(Code& code) {
  Arrange(code);
  for (size_t number = 0; number < blocks.size(); ++number) {
    for (const Id target : TargetsOf(*blocks[number].terminator)) {
      blocks[number].successors.push_back(by_label.at(target));
      blocks[by_label.at(target)].predecessors.push_back(number);
    }
  }
  for (Instruction& one : code) {
    if (one.Is(spv::OpPhi)) DropLostEdges(one);
  }
  FindDominators();
  FindLoops();
}

void ControlFlow::Arrange(Code& code) {
  if (code.empty() || !code.front().Is(spv::OpLabel)) throw Refusal("its SPIR-V has a function without blocks");
  std::unordered_map<Id, Block> unvisited;
  Block* last = nullptr;
  for (auto at = code.begin(); at != code.end(); ++at) {
    if (at->Is(spv::OpLabel)) last = &(unvisited[at->id] = {at, at});
    last->terminator = at;
  }
  std::vector<std::pair<Block, std::vector<Id>>> path;
  const auto visit = [&](Id label) {
    if (const auto block = unvisited.extract(label))
      path.emplace_back(block.mapped(), TargetsOf(*block.mapped().terminator));
  };
  for (visit(code.front().id); !path.empty();) {
    if (std::vector<Id>& targets = path.back().second; !targets.empty()) {
      const Id next = targets.back();
      targets.pop_back();
      visit(next);
    } else {
      blocks.push_back(std::move(path.back().first));
      path.pop_back();
    }
  }
  std::reverse(blocks.begin(), blocks.end());
  Code arranged;
  for (const Block& block : blocks) {
    by_label[block.label->id] = &block - blocks.data();
    arranged.splice(arranged.end(), code, block.label, std::next(block.terminator));
  }
  code.swap(arranged);
}

// Translators also repeat a block that has several cases for one target.
void ControlFlow::DropLostEdges(Instruction& phi) const {
  Operands kept;
  std::set<Id> seen;
  for (size_t i = 0; i < phi.operands.size(); i += 2) {
    if (by_label.contains(phi[i + 1]) && seen.insert(phi[i + 1]).second) kept.insert(kept.end(), {phi[i], phi[i + 1]});
  }
  phi.operands = std::move(kept);
}

// Edges that go back cannot change a dominator, unless the flow is irreducible.
void ControlFlow::FindDominators() {
  for (size_t number = 1; number < blocks.size(); ++number) {
    size_t& common = blocks[number].dominator;
    for (size_t other : blocks[number].predecessors) {
      if (other >= number) continue;
      if (common == kNone) common = other;
      while (common != other) {
        size_t& later = common > other ? common : other;
        later = blocks[later].dominator;
      }
    }
  }
}

// Inner ones first.
void ControlFlow::FindLoops() {
  for (size_t header = blocks.size(); header-- > 0 && is_reducible;) {
    std::vector<size_t> pending;
    std::copy_if(blocks[header].predecessors.begin(), blocks[header].predecessors.end(), std::back_inserter(pending),
                 [&](size_t from) { return from >= header; });
    if (!pending.empty()) blocks[header].loop = header;
    while (!pending.empty() && is_reducible) {
      size_t inside = pending.back();
      pending.pop_back();
      is_reducible = inside >= header;
      size_t* owner = &blocks[inside].loop;
      for (; *owner != kNone && *owner != header; owner = &blocks[inside].outer_loop) inside = *owner;
      if (std::exchange(*owner, header) == header) continue;
      pending.insert(pending.end(), blocks[inside].predecessors.begin(), blocks[inside].predecessors.end());
    }
  }
}

bool ControlFlow::IsInLoop(size_t block, size_t header) const {
  size_t loop = blocks[block].loop;
  while (loop != kNone && loop != header) loop = blocks[loop].outer_loop;
  return loop == header;
}

Id IncomingOf(const Instruction& phi, Id label) {
  size_t i = 0;
  while (phi[i + 1] != label) i += 2;
  return phi[i];
}

}  // namespace clsan::rewriter::spirv
