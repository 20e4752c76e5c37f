#include "core/order/vector_clock.h"

#include <bit>

namespace clsan {

// A binary trie over the strands' ids, without the nodes that would have one child.
struct VectorClock::Node : RefCounted {
  bool IsLeaf() const { return bit == 0; }
  bool Covers(uint64_t id) const { return (id ^ key) >> 1 < bit; }
  size_t SideOf(uint64_t id) const { return (id & bit) != 0; }

  mutable bool known_waited = false;  // All beneath it. So no walk goes through a shared part twice.
  uint64_t key = 0;                   // The id of a strand beneath it.
  uint64_t bit = 0;                   // The highest in which those ids differ.
  std::array<Ref<const Node>, 2> sides;
  Ref<Strand> strand;
  uint64_t number = 0;
};

namespace {

using Node = VectorClock::Node;
using Tree = Ref<const Node>;

constinit uint64_t last_strand_id = 0;

bool IsSpent(const Tree& tree) {
  return !tree || tree->known_waited || (tree->IsLeaf() && tree->strand->Waited() >= tree->number);
}

Tree Branch(uint64_t bit, std::array<Tree, 2> sides, const Tree& a, const Tree& b) {
  if (IsSpent(sides[0])) return sides[1];
  if (IsSpent(sides[1])) return sides[0];
  if (a->sides == sides) return a;
  if (b->sides == sides) return b;
  const Ref<Node> node = MakeRef<Node>();
  node->key = sides[0]->key;
  node->bit = bit;
  node->sides = std::move(sides);
  return node;
}

Tree Joined(const Tree& a, const Tree& b) {
  if (IsSpent(a)) return IsSpent(b) ? nullptr : b;
  if (a == b || IsSpent(b)) return a;
  if (a->bit < b->bit) return Joined(b, a);
  if (a->IsLeaf() && a->key == b->key) return a->number >= b->number ? a : b;
  if (!a->Covers(b->key)) {
    const uint64_t bit = std::bit_floor(a->key ^ b->key);
    return Branch(bit, a->key & bit ? std::array{b, a} : std::array{a, b}, a, b);
  }
  if (a->bit == b->bit)
    return Branch(a->bit, {Joined(a->sides[0], b->sides[0]), Joined(a->sides[1], b->sides[1])}, a, b);
  std::array<Tree, 2> sides = a->sides;
  Tree& side = sides[a->SideOf(b->key)];
  side = Joined(side, b);
  return Branch(a->bit, std::move(sides), a, b);
}

// Returns false if `visit` did.
bool WalkUnwaited(const Tree& tree, absl::FunctionRef<bool(const Node&)> visit) {
  if (IsSpent(tree)) return true;
  if (tree->IsLeaf()) return visit(*tree);
  if (!WalkUnwaited(tree->sides[0], visit) || !WalkUnwaited(tree->sides[1], visit)) return false;
  tree->known_waited = IsSpent(tree->sides[0]) && IsSpent(tree->sides[1]);
  return true;
}

}  // namespace

Strand::Strand(Lock& /*lock*/) : id_(++last_strand_id) {}

VectorClock::VectorClock(Strand& strand, uint64_t number) {
  if (strand.Waited() >= number) return;
  const Ref<Node> leaf = MakeRef<Node>();
  leaf->key = strand.Id();
  leaf->strand = &strand;
  leaf->number = number;
  root_ = leaf;
}

uint64_t VectorClock::At(const Strand& strand) const {
  const Node* node = root_.get();
  while (node && !node->IsLeaf()) node = node->sides[node->SideOf(strand.Id())].get();
  return node && node->key == strand.Id() ? node->number : 0;
}

void VectorClock::Join(Lock& /*lock*/, const VectorClock& other) {
  if (other.root_) root_ = Joined(root_, other.root_);
}

void VectorClock::MarkWaited(Lock& lock) const {
  WalkUnwaited(root_, [&](const Node& leaf) { return leaf.strand->Advance(lock, leaf.number), true; });
}

void VectorClock::ForEachUnwaited(Lock& /*lock*/, absl::FunctionRef<bool(Strand&)> visit) const {
  WalkUnwaited(root_, [&](const Node& leaf) { return visit(*leaf.strand); });
}

bool VectorClock::AllWaited(Lock& /*lock*/) const {
  return WalkUnwaited(root_, [](const Node&) { return false; });
}

}  // namespace clsan
