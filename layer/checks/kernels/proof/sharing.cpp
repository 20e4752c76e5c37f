// Whether two work-items can touch the same byte of an argument. They cannot if its offsets are numbers in a mixed
// radix, with a digit for each id: equal offsets then have equal digits.

#include <numeric>

#include "checks/kernels/fault_buffer_layout.h"
#include "checks/kernels/proof/interpreter.h"

namespace clsan::proof {

std::vector<Interpreter::Pattern> Interpreter::PatternsOf(const Linear& offset, int64_t size, const Path& path) const {
  std::vector<Pattern> patterns;
  const auto add = [&](Linear form, const std::vector<Linear>& ids) {
    if (form.is_too_large) return;
    Pattern pattern{.ids = {}, .others = {}, .start = 0, .size = size};
    for (const Linear& id : ids) {
      const auto term = std::find_if(form.terms.begin(), form.terms.end(), [&](const Term& one) {
        return !id.terms.empty() && one.symbol == id.terms[0].symbol;
      });
      pattern.ids.push_back({term == form.terms.end() ? 0 : term->coefficient, solver_.RangeOf(id, path)});
      if (term != form.terms.end()) form.terms.erase(term);
    }
    for (const Term& term : form.terms) {
      const Interval range = solver_.RangeOf(term.symbol, path);
      pattern.others.push_back(
          {std::abs(term.coefficient), term.coefficient < 0 ? Interval{-range.high, -range.low} : range});
    }
    pattern.start = form.constant;
    patterns.push_back(std::move(pattern));
  };
  add(offset, {axes_[0].global_id, axes_[1].global_id, axes_[2].global_id});

  Linear by_groups = offset;
  std::vector<Linear> ids;
  for (size_t dimension = 0; dimension < axes_.size(); ++dimension) {
    const Axis& axis = axes_[dimension];
    if (!axis.enqueued_local_size.terms.empty() || axis.enqueued_local_size.constant == 0) return patterns;
    ids.insert(ids.end(), {axis.group_id, axis.local_id});
    const Linear parts = axis.group_id * axis.enqueued_local_size.constant + axis.local_id + range_.offset[dimension];
    for (const Term& term : offset.terms) {
      if (!axis.global_id.terms.empty() && term.symbol == axis.global_id.terms[0].symbol)
        by_groups = by_groups.Plus(parts - axis.global_id, term.coefficient);
    }
  }
  add(by_groups, ids);
  return patterns;
}

bool Interpreter::AreDisjoint(std::span<const Pattern* const> patterns) {
  const Pattern& first = *patterns[0];
  std::vector<std::pair<Int, Int>> digits;  // Stride, and highest value less lowest.
  for (size_t i = 0; i < first.ids.size(); ++i) {
    Interval range = first.ids[i].range;
    for (const Pattern* pattern : patterns) {
      if (pattern->ids[i].stride != first.ids[i].stride) return false;
      range = range.Hull(pattern->ids[i].range);
    }
    digits.emplace_back(std::abs(first.ids[i].stride), range.high - range.low);
  }

  std::map<int64_t, Interval> others;
  for (const Pattern* pattern : patterns) {
    for (const Pattern::Digit& digit : pattern->others) others[digit.stride] = {1, 0};
  }
  for (auto& [stride, hull] : others) {
    for (const Pattern* pattern : patterns) {
      Interval sum;
      for (const Pattern::Digit& digit : pattern->others) {
        if (digit.stride == stride) sum = {sum.low + digit.range.low, sum.high + digit.range.high};
      }
      hull = hull.Empty() ? sum : hull.Hull(sum);
    }
    digits.emplace_back(stride, hull.high - hull.low);
  }

  Interval starts{first.start, first.start};
  Int end = first.start;
  Int widest = 0;
  int64_t distance = 0;
  for (const Pattern* pattern : patterns) {
    starts = starts.Hull({pattern->start, pattern->start});
    if (starts.high - starts.low > INT64_MAX) return false;
    end = std::max(end, pattern->start + pattern->size);
    widest = std::max<Int>(widest, pattern->size);
    distance = std::gcd(distance, static_cast<int64_t>(pattern->start - first.start));
  }
  const auto is_radix = [&](Int reach) {
    constexpr Int kBeyondAnyObject = Int{1} << 60;
    std::sort(digits.begin(), digits.end());
    for (const auto& [stride, span] : digits) {
      if (span != 0 && (stride < reach || span > kBeyondAnyObject)) return false;
      reach += stride * span;
    }
    return true;
  };
  // The constants are members of one element, as in a[2 * i + 1]; or one more digit, as in a[n + i].
  if (is_radix(end - starts.low)) return true;
  if (distance != 0) digits.emplace_back(distance, (starts.high - starts.low) / distance);
  return is_radix(widest);
}

std::vector<Sharing> Interpreter::FindSharing() const {
  std::vector<std::vector<const Visit*>> visits(arguments_.size());
  for (const Visit& visit : visits_) {
    if (visit.object >= 0) visits[*visit.object].push_back(&visit);
  }
  std::vector<Sharing> sharing;
  for (const std::vector<const Visit*>& uses : visits) {
    Sharing& one = sharing.emplace_back();
    for (const Visit* use : uses) one.sites.insert(use->site);
    const auto are_disjoint = [&](size_t basis) {
      std::vector<const Pattern*> patterns;
      for (const Visit* use : uses) {
        if (basis >= use->patterns.size()) return false;
        patterns.push_back(&use->patterns[basis]);
      }
      return AreDisjoint(patterns);
    };
    one.may_race =
        std::any_of(uses.begin(), uses.end(), [](const Visit* use) { return use->mode & __clsan_writes; }) &&
        std::any_of(uses.begin(), uses.end(), [](const Visit* use) { return use->coverage < Coverage::kAtomic; }) &&
        !are_disjoint(0) && !are_disjoint(1);
  }
  return sharing;
}

}  // namespace clsan::proof
