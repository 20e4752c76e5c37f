#include "checks/kernels/proof/arithmetic.h"

#include <bit>

#include "support/hash.h"

namespace clsan::proof {

namespace {

constexpr Interval kFactors{-(Int{1} << 32), Int{1} << 32};
constexpr Int kLargestDivisor = Int{1} << 40;

uint64_t Digest(uint64_t digest, const Linear& form) {
  for (const Term& term : form.terms) digest = Mix(digest + term.symbol, term.coefficient);
  return Mix(digest, static_cast<uint64_t>(form.constant));
}

Linear TooLarge() { return Linear(1) * (Int{1} << 100); }

bool IsPowerOfTwo(Int number) { return number > 0 && (number & (number - 1)) == 0; }

// The least power of two above a number of 64 bits.
Int PowerAbove(Int number) { return Int{1} << std::bit_width(static_cast<uint64_t>(number)); }

}  // namespace

template <class Make>
Linear Arithmetic::Once(Op op, const Linear& left, const Linear& right, const Path& path, Make make) {
  if (left.is_too_large || right.is_too_large) return make();
  const uint64_t digest = Digest(Digest(static_cast<uint64_t>(op), left), right);
  for (auto [entry, end] = remembered_.equal_range(digest); entry != end; ++entry, ++solver_.steps) {
    const Remembered& known = entry->second;
    if (known.op == op && known.left == left && known.right == right &&
        Solver::Common(known.facts, path.facts) == known.facts)
      return known.result;
  }
  return remembered_.emplace(digest, Remembered{op, left, right, path.facts, make()})->second.result;
}

Linear Arithmetic::Any(const Interval& range, int64_t alignment) {
  const Interval steps{CeilDivide(range.low, alignment), FloorDivide(range.high, alignment)};
  if (steps.low >= steps.high) return steps.low * alignment;
  return Linear::Of(solver_.Add({steps}), alignment);
}

Linear Arithmetic::Exact(const Linear& form, Type type, const Path& path) {
  const Interval limits = Interval::Of(type);
  const Interval range = solver_.RangeOf(form, path);
  if (limits.Contains(range)) return range.IsPoint() ? range.low : form;
  const Int span = Int{1} << type.bits;
  const Interval wraps{(range.low - limits.low) >> type.bits, (range.high - limits.low) >> type.bits};
  if (range.IsPoint()) return range.low - wraps.low * span;
  for (const Int count : {Int{0}, Int{1}, wraps.low}) {
    Linear unwrapped = form - count * span;
    if ((count == 0 || wraps.high - wraps.low < 2) && solver_.IsWithin(unwrapped, limits, path)) return unwrapped;
  }
  return Once(Op::kConvert, form, limits.high, path,
              [&] { return Any(limits, static_cast<int64_t>(std::min<Int>(form.Alignment(), span))); });
}

Value Arithmetic::Convert(const Value& value, Type from, Type to, const Path& path) {
  if (!value.is_defined || value.object != Value::kNumber) return {};
  return to.bits <= from.bits ? value : Exact(value.form, from, path);
}

Value Arithmetic::Apply(Op op, Type type, const Value& left, const Value& right, const Path& path) {
  const auto is_number = [](const Value& value) { return value.is_defined && value.object == Value::kNumber; };
  // Not even a mask bounds it: the compiler drops `& 0x7FFFFFFF` from a sum that it takes to be positive.
  if (!is_number(left) || !is_number(right)) return {};
  if (op == Op::kAdd || op == Op::kSubtract || op == Op::kMultiply)
    return OfRing(op, type, left.form, right.form, path);
  if (op == Op::kShiftLeft || op == Op::kShiftRight) return Shift(op, type, left.form, right.form, path);
  const Linear a = Exact(left.form, type, path);
  const Linear b = Exact(right.form, type, path);
  switch (op) {
    case Op::kMultiply24: {
      const Interval narrow = Interval::Of({24, type.is_signed});
      return solver_.IsWithin(a, narrow, path) && solver_.IsWithin(b, narrow, path)
                 ? OfRing(Op::kMultiply, type, a, b, path)
                 : Value();
    }
    case Op::kDivide:
    case Op::kRemainder:
      return Divide(op, a, b, path);
    case Op::kAnd:
      return And(type, a, b, path);
    case Op::kMin:
      return Min(a, b, path);
    case Op::kMax:
      return -Min(-a, -b, path);
    default:
      return Or(op, type, a, b, path);
  }
}

Value Arithmetic::OfRing(Op op, Type type, const Linear& left, const Linear& right, const Path& path) {
  const auto combine = [&](const Linear& a, const Linear& b) {
    return op == Op::kAdd ? a + b : op == Op::kSubtract ? a - b : Product(a, b, path);
  };
  if (type.is_signed) {
    const Linear result = combine(Exact(left, type, path), Exact(right, type, path));
    return solver_.IsWithin(result, Interval::Of(type), path) ? result : Value();
  }
  // Of the numbers that a constant stands for, the one nearest to zero keeps the result small.
  const bool needs_values = op == Op::kMultiply && !left.terms.empty() && !right.terms.empty();
  const auto operand = [&](const Linear& form) {
    return form.terms.empty() ? Exact(form, {type.bits, true}, path) : needs_values ? Exact(form, type, path) : form;
  };
  const Linear result = combine(operand(left), operand(right));
  return result.is_too_large ? Any(Interval::Of(type)) : result;
}

Linear Arithmetic::Product(const Linear& left, const Linear& right, const Path& path) {
  if (right.terms.empty()) return left * right.constant;
  if (left.terms.empty()) return right * left.constant;
  return Once(Op::kMultiply, left, right, path, [&] {
    const Interval a = solver_.TightRangeOf(left, path);
    const Interval b = solver_.TightRangeOf(right, path);
    if (!kFactors.Contains(a) || !kFactors.Contains(b)) return TooLarge();
    const auto [low, high] = std::minmax({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
    return Any({low, high}, left.Alignment() * right.Alignment());
  });
}

// This and the next are remembered with the divisor negated, to keep them apart from those that round toward zero.
Linear Arithmetic::FloorQuotient(const Linear& dividend, Int divisor, const Path& path) {
  Linear whole(FloorDivide(dividend.constant, divisor));
  Linear rest(dividend.constant - whole.constant * divisor);
  for (const Term& term : dividend.terms) {
    const bool divides = term.coefficient % divisor == 0;
    (divides ? whole : rest)
        .terms.push_back({term.symbol, divides ? static_cast<int64_t>(term.coefficient / divisor) : term.coefficient});
  }
  if (rest.terms.empty()) return whole;
  const auto quotients = [&](const Interval& range) {
    return Interval{FloorDivide(range.low, divisor), FloorDivide(range.high, divisor)};
  };
  // Alone, the rest may be larger than any symbol.
  if (!Interval::Of({65, true}).Contains(solver_.RangeOf(rest, path))) {
    whole = 0;
    rest = dividend;
  }
  return whole + Once(Op::kDivide, rest, -divisor, path, [&] {
           Linear quotient = Any(quotients(solver_.TightRangeOf(rest, path).Meet(Interval::Of({65, true}))));
           if (quotient.terms.empty() || divisor > kLargestDivisor) return quotient;
           solver_.Define(quotient * divisor - rest);
           solver_.Define(rest - quotient * divisor - (divisor - 1));
           return quotient;
         });
}

Linear Arithmetic::FloorRemainder(const Linear& dividend, Int divisor, const Path& path) {
  if (dividend.terms.empty()) return dividend.constant - FloorDivide(dividend.constant, divisor) * divisor;
  if (solver_.IsWithin(dividend, {0, divisor - 1}, path)) return dividend;
  return Once(Op::kRemainder, dividend, -divisor, path, [&] {
    Linear difference = dividend - FloorQuotient(dividend, divisor, path) * divisor;
    if (Interval{0, divisor - 1}.Contains(solver_.RangeOf(difference, path))) return difference;
    Linear remainder = Any({0, divisor - 1}, std::min(dividend.Alignment(), Linear(divisor).Alignment()));
    if (remainder.terms.empty()) return remainder;
    solver_.Define(remainder - difference);
    solver_.Define(difference - remainder);
    return remainder;
  });
}

Value Arithmetic::Divide(Op op, const Linear& dividend, const Linear& divisor, const Path& path) {
  const Interval by = solver_.TightRangeOf(divisor, path);
  if (by.low <= 0) return {};
  if (by.IsPoint() && solver_.IsAtMost(-dividend, 0, path))
    return op == Op::kDivide ? FloorQuotient(dividend, by.low, path) : FloorRemainder(dividend, by.low, path);
  return Once(op, dividend, divisor, path, [&] {
    const Interval of = solver_.TightRangeOf(dividend, path).Meet(Interval::Of({65, true}));
    if (op == Op::kDivide)
      return Any({std::min(of.low / by.low, of.low / by.high), std::max(of.high / by.low, of.high / by.high)});
    if (of.IsPoint() && by.IsPoint()) return Linear(of.low % by.low);
    Linear remainder = Any(Interval{1 - by.high, by.high - 1}.Meet(of.Hull({0, 0})).Meet(Interval::Of({65, true})));
    if (!remainder.terms.empty()) solver_.Define(remainder - divisor + 1);
    return remainder;
  });
}

// The count is taken modulo the width, and a shift to the left may wrap in any type.
Value Arithmetic::Shift(Op op, Type type, const Linear& value, const Linear& count, const Path& path) {
  const Linear places = FloorRemainder(Exact(count, type, path), type.bits, path);
  const Interval range = solver_.RangeOf(places, path).Meet({0, type.bits - 1});
  if (range.Empty()) return {};
  const Interval powers{Int{1} << range.low, Int{1} << range.high};
  if (op == Op::kShiftLeft) {
    const Linear power = range.IsPoint() ? powers.low : Once(op, places, 0, path, [&] { return Any(powers); });
    const Linear result = Product(range.IsPoint() ? value : Exact(value, type, path), power, path);
    return result.is_too_large ? Any(Interval::Of(type)) : result;
  }
  const Linear exact = Exact(value, type, path);
  if (range.IsPoint()) return FloorQuotient(exact, powers.low, path);
  const Interval of = solver_.TightRangeOf(exact, path).Meet(Interval::Of(type));
  return Any({FloorDivide(of.low, of.low < 0 ? powers.low : powers.high),
              FloorDivide(of.high, of.high < 0 ? powers.high : powers.low)});
}

Linear Arithmetic::And(Type type, const Linear& left, const Linear& right, const Path& path) {
  if (left.terms.empty()) return right.terms.empty() ? left.constant & right.constant : And(type, right, left, path);
  if (right.terms.empty()) {
    const Int mask = Exact(right, {type.bits, true}, path).constant;
    if (IsPowerOfTwo(mask + 1)) return FloorRemainder(left, mask + 1, path);
    if (IsPowerOfTwo(-mask) && -mask <= kLargestDivisor) return FloorQuotient(left, -mask, path) * -mask;
  }
  return Once(Op::kAnd, left, right, path, [&] {
    Interval range = Interval::Of(type);
    absl::InlinedVector<const Linear*, 2> limits;
    for (const Linear* operand : {&left, &right}) {
      const Interval of = solver_.TightRangeOf(*operand, path);
      if (of.low < 0) continue;
      range = range.Meet({0, of.high});
      limits.push_back(operand);
    }
    Linear result = Any(range, std::max(left.Alignment(), right.Alignment()));
    for (const Linear* limit : limits) {
      if (!result.terms.empty()) solver_.Define(result - *limit);
    }
    return result;
  });
}

Linear Arithmetic::Or(Op op, Type type, const Linear& left, const Linear& right, const Path& path) {
  if (left.terms.empty() && right.terms.empty())
    return op == Op::kOr ? left.constant | right.constant : left.constant ^ right.constant;
  const Interval a = solver_.TightRangeOf(left, path).Meet(Interval::Of(type));
  const Interval b = solver_.TightRangeOf(right, path).Meet(Interval::Of(type));
  // With no bit in common, they add up.
  if ((a.low >= 0 && a.high < right.Alignment()) || (b.low >= 0 && b.high < left.Alignment())) return left + right;
  if (a.low < 0 || b.low < 0) return Any(Interval::Of(type));
  return Once(op, left, right, path, [&] {
    Linear result = Any({op == Op::kOr ? std::max(a.low, b.low) : 0,
                         std::min(a.high + b.high, PowerAbove(std::max(a.high, b.high)) - 1)},
                        std::min(left.Alignment(), right.Alignment()));
    if (result.terms.empty()) return result;
    solver_.Define(result - left - right);
    if (op == Op::kOr) {
      solver_.Define(left - result);
      solver_.Define(right - result);
    }
    return result;
  });
}

Linear Arithmetic::Min(const Linear& left, const Linear& right, const Path& path) {
  const Interval difference = solver_.TightRangeOf(left - right, path);
  if (difference.high <= 0 || difference.low >= 0) return difference.high <= 0 ? left : right;
  return Once(Op::kMin, left, right, path, [&] {
    const Interval a = solver_.TightRangeOf(left, path);
    const Interval b = solver_.TightRangeOf(right, path);
    Linear least = Any(Interval{std::min(a.low, b.low), std::min(a.high, b.high)}.Meet(Interval::Of({65, true})),
                       std::min(left.Alignment(), right.Alignment()));
    if (least.terms.empty()) return least;
    solver_.Define(least - left);
    solver_.Define(least - right);
    return least;
  });
}

Value Arithmetic::Compare(Op op, const Linear& left, const Linear& right, const Path& path) {
  const Linear test = op == Op::kLess ? left - right + 1 : left - right;
  const Interval range = solver_.RangeOf(test, path);
  if (op == Op::kLess && (range.high <= 0 || range.low > 0)) return Linear(range.high <= 0);
  if (op == Op::kEqual && (range.IsPoint() || range.low > 0 || range.high < 0)) return Linear(range == Interval{0, 0});
  if (op == Op::kEqual && range == Interval{0, 1}) return Linear(1) - test;
  return Linear::Of(solver_.Add({.range = {0, 1}, .test = test, .tests_equality = op == Op::kEqual}));
}

Linear Arithmetic::Merge(std::vector<Alternative> alternatives, const Fact* common) {
  Interval range = alternatives[0].range;
  int64_t alignment = INT64_MAX;
  for (const Alternative& one : alternatives) {
    range = range.Hull(one.range);
    alignment = std::min(alignment, one.value.Alignment());
  }
  Linear merged = Any(range, alignment);
  if (merged.terms.empty()) return merged;
  for (Alternative& one : alternatives) {
    one.value = one.value.DividedBy(alignment);
    one.range = {CeilDivide(one.range.low, alignment), FloorDivide(one.range.high, alignment)};
  }
  Symbol& symbol = solver_[merged.terms[0].symbol];
  symbol.alternatives = std::move(alternatives);
  symbol.before_alternatives = common;
  return merged;
}

}  // namespace clsan::proof
