#include "checks/kernels/proof/linear.h"

namespace clsan::proof {

namespace {

constexpr Interval kCoefficients{-(Int{1} << 54), Int{1} << 54};
constexpr Interval kConstants{-(Int{1} << 70), Int{1} << 70};
constexpr size_t kMostTerms = 24;

bool Holds(const Interval& limits, Int value) { return limits.Contains({value, value}); }

}  // namespace

Linear Linear::Plus(const Linear& other, Int factor) const {
  Linear sum;
  sum.is_too_large = true;
  if (is_too_large || other.is_too_large || !Holds(kCoefficients, factor) || !Holds(kConstants, other.constant) ||
      !Holds(kConstants, constant))
    return sum;
  sum.constant = constant + other.constant * factor;
  auto mine = terms.begin();
  for (const Term& term : other.terms) {
    while (mine != terms.end() && mine->symbol < term.symbol) sum.terms.push_back(*mine++);
    Int coefficient = term.coefficient * factor;
    if (mine != terms.end() && mine->symbol == term.symbol) coefficient += mine++->coefficient;
    if (!Holds(kCoefficients, coefficient)) return sum;
    if (coefficient != 0) sum.terms.push_back({term.symbol, static_cast<int64_t>(coefficient)});
  }
  sum.terms.insert(sum.terms.end(), mine, terms.end());
  sum.is_too_large = !Holds(kConstants, sum.constant) || sum.terms.size() > kMostTerms;
  return sum;
}

Linear Linear::DividedBy(int64_t divisor) const {
  Linear quotient = *this;
  quotient.constant = CeilDivide(constant, divisor);
  for (Term& term : quotient.terms) term.coefficient /= divisor;
  return quotient;
}

int64_t Linear::Alignment() const {
  auto bits = static_cast<uint64_t>(constant) | (is_too_large ? 1 : 4096);
  for (const Term& term : terms) bits |= static_cast<uint64_t>(term.coefficient);
  return static_cast<int64_t>(bits & -bits);
}

}  // namespace clsan::proof
