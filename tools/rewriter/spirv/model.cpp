// The model has nested blocks and loops, where SPIR-V has a graph. Each block is written inside its dominator, and one
// that several edges lead to comes after a kBlock that those leave.

#include "spirv/model.h"

#include <algorithm>
#include <span>

#include "model/slice.h"
#include "spirv/control_flow.h"
#include "spirv/model_values.h"

namespace clsan::rewriter::spirv {

namespace {

using proof::Op;
constexpr size_t kNone = ControlFlow::kNone;

class Structurer {
 public:
  explicit Structurer(const Survey& survey)
      : body_(survey.body), flow_(survey.body.code), values_(survey), nodes_(flow_.blocks.size()) {}

  proof::Function Run() {
    if (!flow_.is_reducible) return {.code = {{.op = Op::kOpaque}}};
    for (size_t block = 1; block < nodes_.size(); ++block) Place(block);
    for (size_t block = 0; block < nodes_.size(); ++block) {
      for (auto at = flow_.blocks[block].label; at != flow_.blocks[block].terminator; ++at) homes_[at->id] = block;
    }
    values_.Enclose(Op::kBlock, [&](proof::Operand end) {
      end_ = end;
      WriteTree(0);
    });
    Slice(values_.function, 0);
    return std::move(values_.function);
  }

 private:
  struct Node {
    std::vector<size_t> joins{};                 // That it dominates, within its own loop.
    std::vector<size_t> exits{};                 // Of a header: those that come after its loop.
    proof::Operand arrival = proof::kNoOperand;  // The kBlock in front of it, if it is one of those.
    proof::Operand turn = proof::kNoOperand;     // Of a header: the kBlock that ends with each turn.
  };

  // What a loop's last test has said of a counter, at the start of the next turn.
  using Invariant = std::function<proof::Operand()>;

  void Place(size_t block) {
    const ControlFlow::Block& own = flow_.blocks[block];
    size_t left = kNone;
    for (size_t loop = flow_.blocks[own.dominator].loop; loop != kNone && !flow_.IsInLoop(block, loop);
         loop = flow_.blocks[loop].outer_loop)
      left = loop;
    const auto is_forward = [&](size_t from) { return from < block; };
    if (left != kNone) {
      nodes_[left].exits.push_back(block);
    } else if (std::count_if(own.predecessors.begin(), own.predecessors.end(), is_forward) > 1) {
      nodes_[own.dominator].joins.push_back(block);
    }
  }

  void WriteBefore(std::span<const size_t> followers, const ModelValues::Arm& write) {
    if (followers.empty()) return write();
    values_.Enclose(Op::kBlock, [&](proof::Operand at) {
      nodes_[followers.back()].arrival = at;
      WriteBefore(followers.first(followers.size() - 1), write);
    });
    WriteTree(followers.back());
  }

  void WriteTree(size_t block) {
    Node& node = nodes_[block];
    const auto write = [&] { WriteBefore(node.joins, [&] { WriteBlock(block); }); };
    if (flow_.blocks[block].loop != block) return write();
    WriteBefore(node.exits, [&] {
      const Invariant holds = InvariantOf(block);
      const proof::Operand held_at_first = holds ? holds() : proof::kNoOperand;
      values_.Enclose(Op::kLoop, [&](proof::Operand) {
        if (holds)
          values_.If(
              held_at_first,
              [&] {
                values_.If(
                    holds(), [] {}, [&] { values_.Leave(end_); });
              },
              [] {});
        values_.Enclose(Op::kBlock, [&](proof::Operand turn) {
          node.turn = turn;
          write();
        });
      });
    });
  }

  void WriteBlock(size_t block) {
    const ControlFlow::Block& own = flow_.blocks[block];
    for (auto at = std::next(own.label); at != own.terminator; ++at) {
      if (!at->Is(spv::OpPhi)) values_.Take(*at);
      if (at->Is(spv::OpPhi) && values_.IsModelled(at->id)) values_.Define(at->id, values_.Get(at->id));
    }
    const Instruction& branch = *own.terminator;
    if (own.successors.empty()) return values_.Leave(end_);
    if (own.successors.size() == 1) return WriteEdge(block, own.successors[0]);
    if (!branch.Is(spv::OpBranchConditional)) return WriteCases(block, 1);
    values_.Choose(
        branch[0], [&] { WriteEdge(block, own.successors[0]); }, [&] { WriteEdge(block, own.successors[1]); });
  }

  // The default is the first successor.
  void WriteCases(size_t block, size_t successor) {
    const ControlFlow::Block& own = flow_.blocks[block];
    if (successor == own.successors.size()) return WriteEdge(block, own.successors[0]);
    const Instruction& branch = *own.terminator;
    const uint32_t bits = body_.TypeOf(branch[0])[0];
    const size_t words = bits > 32 ? 2 : 1;
    values_.Enclose(Op::kBlock, [&](proof::Operand next) {
      values_.Enclose(Op::kBlock, [&](proof::Operand chosen) {
        for (size_t i = 2; i < branch.operands.size(); i += words + 1) {
          if (flow_.by_label.at(branch[i + words]) != own.successors[successor]) continue;
          const auto number = static_cast<int64_t>(branch[i] | (words == 2 ? uint64_t{branch[i + 1]} << 32 : 0));
          const proof::Operand is_equal = *values_.Compare(
              spv::OpIEqual, values_.ValueOf(branch[0]), values_.Constant(number, {static_cast<uint8_t>(bits), true}));
          values_.If(
              is_equal, [&] { values_.Leave(chosen); }, [] {});
        }
        values_.Leave(next);
      });
      WriteEdge(block, own.successors[successor]);
    });
    WriteCases(block, successor + 1);
  }

  void WriteEdge(size_t from, size_t to) {
    for (auto phi = std::next(flow_.blocks[to].label); phi->Is(spv::OpPhi); ++phi) {
      if (values_.IsModelled(phi->id))
        values_.Set(phi->id, values_.ValueOf(IncomingOf(*phi, flow_.blocks[from].label->id)));
    }
    if (to <= from) return values_.Leave(nodes_[to].turn);
    nodes_[to].arrival == proof::kNoOperand ? WriteTree(to) : values_.Leave(nodes_[to].arrival);
  }

  // Optimizers move a loop's test to its end, where the prover learns nothing from it. It holds at the start of every
  // turn if it does at the first.
  Invariant InvariantOf(size_t header) {
    const std::vector<size_t>& entries = flow_.blocks[header].predecessors;
    if (std::count_if(entries.begin(), entries.end(), [&](size_t from) { return from >= header; }) != 1) return {};
    const ControlFlow::Block& latch = flow_.blocks[entries.back()];
    if (!latch.terminator->Is(spv::OpBranchConditional) || latch.successors.size() != 2) return {};
    const Instruction& test = body_.Definition((*latch.terminator)[0]);
    const bool compares = test.op >= spv::OpIEqual && test.op <= spv::OpSLessThanEqual;
    for (size_t side = 0; compares && side < 2; ++side) {
      if (homes_.contains(test[1 - side]) && flow_.IsInLoop(homes_[test[1 - side]], header)) continue;
      for (auto phi = std::next(flow_.blocks[header].label); phi->Is(spv::OpPhi); ++phi) {
        if (!values_.IsModelled(phi->id) || body_.module.IsPointer(phi->type)) continue;
        if (Invariant found =
                InvariantOf(phi->id, IncomingOf(*phi, latch.label->id), test, side, latch.successors[0] == header))
          return found;
      }
    }
    return {};
  }

  Invariant InvariantOf(Id counter, Id next, const Instruction& test, size_t side, bool repeats_if_true) {
    const Instruction& sum = body_.Definition(next);
    const std::optional<int64_t> step =
        sum.Is(spv::OpIAdd) && sum[0] == counter ? body_.module.ValueOf(sum[1]) : std::nullopt;
    const bool is_ordering = !test.Is(spv::OpIEqual, spv::OpINotEqual);
    if (test[side] != next && (test[side] != counter || !step)) return {};
    // One that counts by one cannot jump over its end.
    if (!is_ordering && (test.Is(spv::OpINotEqual) != repeats_if_true || (step != 1 && step != -1))) return {};
    // Below zero, where the step before the first may lie, only a signed test holds. An unsigned one implies it.
    spv::Op op = test.op;
    if (test[side] != next && side == 0 && body_.module.ValueOf(test[1]) >= 0 &&
        op == (repeats_if_true ? spv::OpULessThan : spv::OpUGreaterThan))
      op = repeats_if_true ? spv::OpSLessThan : spv::OpSGreaterThan;
    return [=, this, &test, &sum] {
      proof::Operand tested = values_.Get(counter);
      if (test[side] != next) tested = values_.Apply(Op::kSubtract, false, tested, values_.ValueOf(sum[1]));
      const proof::Operand bound = values_.ValueOf(test[1 - side]);
      if (!is_ordering) return *values_.Compare(step == 1 ? spv::OpSLessThan : spv::OpSGreaterThan, tested, bound);
      const proof::Operand truth =
          side == 0 ? *values_.Compare(op, tested, bound) : *values_.Compare(op, bound, tested);
      return repeats_if_true ? truth : *values_.Compare(spv::OpIEqual, truth, values_.Constant(0, {32, true}));
    };
  }

  const Body& body_;
  const ControlFlow flow_;
  ModelValues values_;
  std::vector<Node> nodes_;
  std::unordered_map<Id, size_t> homes_;
  proof::Operand end_ = proof::kNoOperand;
};

}  // namespace

proof::Function ModelOf(const Survey& survey) { return Structurer(survey).Run(); }

}  // namespace clsan::rewriter::spirv
