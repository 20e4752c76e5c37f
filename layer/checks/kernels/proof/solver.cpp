#include "checks/kernels/proof/solver.h"

#include <cstdlib>
#include <numeric>

namespace clsan::proof {

namespace {

constexpr Int kHuge = Int{1} << 125;
constexpr Interval kGoals{-(Int{1} << 68), Int{1} << 68};
constexpr int kLongSearch = 200;
constexpr int kShortSearch = 12;
constexpr int kMostDerivations = 3;

Interval Scaled(const Interval& range, int64_t factor) {
  return factor > 0 ? Interval{range.low * factor, range.high * factor}
                    : Interval{range.high * factor, range.low * factor};
}

int64_t LastCoefficient(const Linear& form) { return form.terms.back().coefficient; }

// The same inequality on integers, and as tight as it can be.
Linear Reduced(const Linear& at_most_zero) {
  int64_t divisor = 0;
  for (const Term& term : at_most_zero.terms) divisor = std::gcd(divisor, term.coefficient);
  return divisor > 1 ? at_most_zero.DividedBy(divisor) : at_most_zero;
}

// `scale` times `form`, with as much of `bound` added or taken away as cancels their latest symbol.
Linear Eliminate(const Linear& form, const Linear& bound, int64_t& scale) {
  const int64_t divisor = std::gcd(LastCoefficient(form), LastCoefficient(bound));
  scale = std::abs(LastCoefficient(bound)) / divisor;
  return (form * scale).Plus(bound, Int{-LastCoefficient(form) / divisor} * (LastCoefficient(bound) > 0 ? 1 : -1));
}

}  // namespace

SymbolId Solver::Add(Symbol symbol) {
  symbols_.push_back(std::move(symbol));
  return static_cast<SymbolId>(symbols_.size() - 1);
}

void Solver::Define(const Linear& at_most_zero) {
  if (at_most_zero.is_too_large || at_most_zero.terms.size() < 2) return;
  symbols_[at_most_zero.terms.back().symbol].bounds.push_back(Reduced(at_most_zero));
}

Interval Solver::RangeOf(SymbolId symbol, const Path& path) const {
  for (const Fact* fact = path.facts; fact && fact->symbols_then > symbol; fact = fact->earlier) {
    if (fact->symbol == symbol) return fact->range;
  }
  return symbols_[symbol].range;
}

Interval Solver::RangeOf(const Linear& form, const Path& path) const {
  if (form.is_too_large) return {-kHuge, kHuge};
  Interval sum{form.constant, form.constant};
  for (const Term& term : form.terms) {
    const Interval part = Scaled(RangeOf(term.symbol, path), term.coefficient);
    sum = {sum.low + part.low, sum.high + part.high};
  }
  return sum;
}

// It stops looking for a better one at `goal`.
Int Solver::UpperBound(const Linear& form, const Path& path, Int goal, int& budget) {
  ++steps;
  Int best = RangeOf(form, path).high;
  if (best <= goal || form.is_too_large) return best;
  Linear rest = form;
  for (Int outside = 0; !rest.terms.empty() && budget > 0 && best > goal; rest.terms.pop_back()) {
    const Term last = rest.terms.back();
    const auto substitute = [&](const Linear& bound) {
      if (best <= goal || (LastCoefficient(bound) > 0) != (last.coefficient > 0) || --budget < 0) return;
      int64_t scale = 1;
      const Linear next = Eliminate(rest, bound, scale);
      const Int scaled_goal = std::clamp(goal - outside, kGoals.low, kGoals.high) * scale + scale - 1;
      if (!next.is_too_large)
        best = std::min(best, outside + FloorDivide(UpperBound(next, path, scaled_goal, budget), scale));
    };
    for (const Fact* fact = path.facts; fact && fact->symbols_then > last.symbol; fact = fact->earlier) {
      if (fact->symbol == last.symbol && !fact->bound.terms.empty()) substitute(fact->bound);
    }
    for (const Linear& bound : symbols_[last.symbol].bounds) substitute(bound);
    outside += Scaled(RangeOf(last.symbol, path), last.coefficient).high;
  }
  return best;
}

Interval Solver::TightRangeOf(const Linear& form, const Path& path) {
  if (form.terms.empty()) return RangeOf(form, path);
  int budgets[] = {kShortSearch, kShortSearch};
  const Interval range{-UpperBound(-form, path, kGoals.low, budgets[0]),
                       UpperBound(form, path, kGoals.low, budgets[1])};
  // Only on a path that nothing takes.
  return range.Empty() ? RangeOf(form, path) : range;
}

bool Solver::IsAtMost(const Linear& form, Int limit, const Path& path) {
  int budget = kLongSearch;
  return UpperBound(form, path, limit, budget) <= limit;
}

bool Solver::IsWithin(const Linear& form, const Interval& limits, const Path& path) {
  const Interval range = RangeOf(form, path);
  return !range.Meet(limits).Empty() && (range.high <= limits.high || IsAtMost(form, limits.high, path)) &&
         (range.low >= limits.low || IsAtMost(-form, -limits.low, path));
}

void Solver::Record(SymbolId symbol, const Interval& range, Linear bound, Path& path) {
  path.facts = &facts_.emplace_back(Fact{path.facts, path.facts ? path.facts->depth + 1 : 1,
                                         static_cast<SymbolId>(symbols_.size()), symbol, range, std::move(bound)});
}

void Solver::Assume(const Linear& form, Path& path, int derivations) {
  ++steps;
  const Interval range = RangeOf(form, path);
  if (range.low > 0) path.is_reachable = false;
  if (range.high <= 0 || !path.is_reachable) return;
  if (derivations == 0) {
    const Symbol* only = form.terms.size() == 1 && !form.is_too_large ? &symbols_[form.terms[0].symbol] : nullptr;
    path.is_box = path.is_box && only && (only->is_dense || only->test || !only->alternatives.empty());
  }
  if (form.is_too_large) return;

  const Linear fact = Reduced(form);
  const SymbolId last = fact.terms.back().symbol;
  // Each term can rise only by as much as the whole has room for.
  const Int room = -RangeOf(fact, path).low;
  absl::InlinedVector<Interval, 4> narrowed;
  for (const Term& term : fact.terms) {
    const Interval now = RangeOf(term.symbol, path);
    const Int reach = FloorDivide(room, std::abs(term.coefficient));
    narrowed.push_back(term.coefficient > 0 ? Interval{now.low, now.low + reach}
                                            : Interval{now.high - reach, now.high});
  }
  for (size_t i = 0; i < narrowed.size(); ++i) Narrow(fact.terms[i].symbol, narrowed[i], path);
  if (fact.terms.size() > 1) Record(last, RangeOf(last, path), fact, path);

  // What it says of the symbols that the latest was made from.
  for (const Linear& bound : symbols_[last].bounds) {
    int64_t scale = 1;
    if (derivations < kMostDerivations && (LastCoefficient(bound) > 0) != (LastCoefficient(fact) > 0))
      Assume(Eliminate(fact, bound, scale), path, derivations + 1);
  }
}

void Solver::Narrow(SymbolId id, const Interval& range, Path& path) {
  const Interval before = RangeOf(id, path);
  const Interval after = before.Meet(range);
  if (after.Empty()) path.is_reachable = false;
  if (after == before || !path.is_reachable) return;
  const Symbol& symbol = symbols_[id];
  if (!symbol.alternatives.empty()) ChooseAlternative(symbol, after, path);
  if (!path.is_reachable) return;
  Record(id, after.Meet(RangeOf(id, path)), {}, path);
  if (!symbol.test) return;
  if (symbol.tests_equality) return after.low == 1 ? AssumeZero(*symbol.test, path) : AssumeNotZero(*symbol.test, path);
  Assume(after.low == 1 ? *symbol.test : Linear(1) - *symbol.test, path, 0);
}

// If only one of the paths that joined can have given such a value, all that held on it holds here.
void Solver::ChooseAlternative(const Symbol& symbol, const Interval& range, Path& path) {
  const auto fits = [&](const Alternative& one) { return !one.range.Meet(range).Empty(); };
  const auto count = std::count_if(symbol.alternatives.begin(), symbol.alternatives.end(), fits);
  path.is_reachable = count > 0;
  path.is_box = path.is_box && count == 1;
  if (count != 1) return;
  const Alternative& chosen = *std::find_if(symbol.alternatives.begin(), symbol.alternatives.end(), fits);
  path.is_box = path.is_box && chosen.path.is_box;
  if (path.facts == symbol.before_alternatives) {
    path.facts = chosen.path.facts;
  } else {
    const Fact* const shared = Common(path.facts, chosen.path.facts);
    for (const Fact* fact = chosen.path.facts; fact != shared && path.is_reachable; fact = fact->earlier, ++steps) {
      const Interval both = RangeOf(fact->symbol, path).Meet(fact->range);
      both.Empty() ? void(path.is_reachable = false) : Record(fact->symbol, both, fact->bound, path);
    }
  }
  for (const SymbolId sibling : symbol.siblings) {
    const Alternative& its = symbols_[sibling].alternatives[&chosen - symbol.alternatives.data()];
    const Interval both = RangeOf(sibling, path).Meet(its.range);
    const Linear difference = Linear::Of(sibling) - its.value;
    if (both.Empty() || difference.is_too_large) continue;
    Record(sibling, both, difference, path);
    if (!its.value.terms.empty()) Record(sibling, both, -difference, path);
  }
  Assume(chosen.value - range.high, path, 0);
  Assume(Linear(range.low) - chosen.value, path, 0);
}

void Solver::AssumeZero(const Linear& form, Path& path) {
  Assume(form, path, 0);
  Assume(-form, path, 0);
}

void Solver::AssumeNotZero(const Linear& form, Path& path) {
  const Interval range = TightRangeOf(form, path);
  if (range.low >= 0) return Assume(Linear(1) - form, path, 0);
  if (range.high <= 0) return Assume(form + 1, path, 0);
  path.is_box = false;
}

Path Solver::Join(std::span<const Path> paths) {
  Path joined{.facts = paths[0].facts, .is_box = false};
  for (const Path& path : paths) joined.facts = Common(joined.facts, path.facts);
  const Fact* const shared = joined.facts;
  for (const Fact* fact = paths[0].facts; fact != shared; fact = fact->earlier, ++steps) {
    Interval range = RangeOf(fact->symbol, paths[0]);
    for (const Path& path : paths.subspan(1)) range = range.Hull(RangeOf(fact->symbol, path));
    if (range != RangeOf(fact->symbol, joined)) Record(fact->symbol, range, {}, joined);
  }
  return joined;
}

const Fact* Solver::Common(const Fact* one, const Fact* other) {
  while (one && other && one != other) {
    const Fact*& deeper = one->depth >= other->depth ? one : other;
    deeper = deeper->earlier;
  }
  return one == other ? one : nullptr;
}

}  // namespace clsan::proof
