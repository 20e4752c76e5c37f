#pragma once

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <cstdint>

#include "checks/kernels/proof/model.h"

namespace clsan::proof {

// Wider than any type of a kernel, so that the prover's own arithmetic never wraps.
using Int = __int128_t;

// The divisor must be positive.
inline Int FloorDivide(Int dividend, Int divisor) {
  return divisor == 1 ? dividend : dividend / divisor - (dividend % divisor < 0 ? 1 : 0);
}
inline Int CeilDivide(Int dividend, Int divisor) { return -FloorDivide(-dividend, divisor); }

// With both of its ends.
struct Interval {
  static Interval Of(Type type) {
    const Int span = Int{1} << type.bits;
    return type.is_signed ? Interval{-span / 2, span / 2 - 1} : Interval{0, span - 1};
  }

  bool operator==(const Interval&) const = default;
  bool Empty() const { return low > high; }
  bool IsPoint() const { return low == high; }
  bool Contains(const Interval& other) const { return low <= other.low && other.high <= high; }
  Interval Hull(const Interval& other) const { return {std::min(low, other.low), std::max(high, other.high)}; }
  Interval Meet(const Interval& other) const { return {std::max(low, other.low), std::min(high, other.high)}; }

  Int low = 0;
  Int high = 0;
};

// An unknown integer of at most 65 bits. One that is made later has a higher number.
using SymbolId = int32_t;

struct Term {
  bool operator==(const Term&) const = default;

  SymbolId symbol;
  int64_t coefficient;
};

// A constant plus multiples of symbols. Its limits keep any sum over it within an Int.
struct Linear {
  Linear(Int constant = 0) : constant(constant) {}
  static Linear Of(SymbolId symbol, int64_t coefficient = 1) {
    Linear form;
    form.terms.push_back({symbol, coefficient});
    return form;
  }

  bool operator==(const Linear&) const = default;

  Linear Plus(const Linear& other, Int factor) const;
  Linear operator+(const Linear& other) const { return Plus(other, 1); }
  Linear operator-(const Linear& other) const { return Plus(other, -1); }
  Linear operator*(Int factor) const { return Linear().Plus(*this, factor); }
  Linear operator-() const { return *this * -1; }
  // It must divide each coefficient. The constant is rounded up.
  Linear DividedBy(int64_t divisor) const;

  // The largest power of two that it is always a multiple of, up to a page.
  int64_t Alignment() const;

  Int constant;
  absl::InlinedVector<Term, 3> terms;  // By symbol.
  bool is_too_large = false;           // Then the rest means nothing. It is passed on to every result.
};

}  // namespace clsan::proof
