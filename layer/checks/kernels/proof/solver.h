#pragma once

#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "checks/kernels/proof/linear.h"

// What is known of the symbols, and the bounds that follow from it. A bound is first tried on intervals. Where that is
// not enough, the latest symbol is replaced by a bound in terms of earlier ones, and so on.
namespace clsan::proof {

struct Fact;

// What holds at one place in a kernel. It is cheap to copy, since paths share their older facts.
struct Path {
  const Fact* facts = nullptr;
  bool is_reachable = true;
  // The work-items and turns that get here are all of those within the intervals of the dense symbols.
  bool is_box = true;
};

// One of the values that a symbol stands for, after paths have joined.
struct Alternative {
  Linear value;
  Interval range;
  Path path;
};

// Its own facts hold wherever it can be mentioned: on the path where it was made, and on those that continue it.
struct Symbol {
  Interval range;
  std::vector<Linear> bounds{};  // Each is at most zero, and has this as its latest symbol.
  bool is_dense = false;         // A global id or a loop's turn: it takes each value, whatever the others are.
  std::optional<Linear> test{};  // The symbol is one if this is at most zero, and else zero;
  bool tests_equality = false;   // or if it is zero.
  std::vector<Alternative> alternatives{};
  const Fact* before_alternatives = nullptr;
  std::vector<SymbolId> siblings{};  // All that the same join made, with their alternatives in the same order.
};

struct Fact {
  const Fact* earlier;
  uint32_t depth;
  SymbolId symbols_then;  // Neither it nor an earlier fact mentions one from this on.
  SymbolId symbol;
  Interval range;
  Linear bound;  // As a symbol's. It has no terms if there is none.
};

class Solver {
 public:
  SymbolId Add(Symbol symbol);
  Symbol& operator[](SymbolId symbol) { return symbols_[symbol]; }
  // For the latest symbol that it mentions, which must be new.
  void Define(const Linear& at_most_zero);

  Interval RangeOf(SymbolId symbol, const Path& path) const;
  // On intervals alone.
  Interval RangeOf(const Linear& form, const Path& path) const;
  // With a short search.
  Interval TightRangeOf(const Linear& form, const Path& path);
  bool IsAtMost(const Linear& form, Int limit, const Path& path);
  bool IsWithin(const Linear& form, const Interval& limits, const Path& path);

  void AssumeAtMostZero(const Linear& form, Path& path) { Assume(form, path, 0); }
  void AssumeZero(const Linear& form, Path& path);
  void AssumeNotZero(const Linear& form, Path& path);

  // What holds on all of them.
  Path Join(std::span<const Path> paths);
  // The facts that two paths share.
  static const Fact* Common(const Fact* one, const Fact* other);

  uint64_t steps = 0;  // A measure of the work so far.

 private:
  Int UpperBound(const Linear& form, const Path& path, Int goal, int& budget);
  void Assume(const Linear& form, Path& path, int derivations);
  void Narrow(SymbolId symbol, const Interval& range, Path& path);
  void ChooseAlternative(const Symbol& symbol, const Interval& range, Path& path);
  void Record(SymbolId symbol, const Interval& range, Linear bound, Path& path);

  std::deque<Symbol> symbols_;
  std::deque<Fact> facts_;
};

}  // namespace clsan::proof
