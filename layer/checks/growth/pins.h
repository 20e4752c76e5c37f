#pragma once

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <optional>

#include "report/finding.h"

namespace clsan::growth {

// The sites of the live views and mappings of one memory object. It is attached to that object.
class Pins {
 public:
  // `step` is 1 or -1.
  void Count(StackId site, uint64_t step) {
    auto known = std::find_if(holders_.begin(), holders_.end(), [&](const Holder& one) { return one.site == site; });
    if (known == holders_.end()) known = holders_.insert(known, {site, 0});
    if ((known->count += step) == 0) holders_.erase(known);
  }

  // The one that has held it for longest, as in a leak.
  std::optional<StackId> FirstSite() const { return holders_.empty() ? std::nullopt : std::optional(holders_[0].site); }

  std::optional<StackId> charged;  // The site whose bytes include the object's.

 private:
  struct Holder {
    StackId site;
    uint64_t count;
  };

  absl::InlinedVector<Holder, 1> holders_;
};

}  // namespace clsan::growth
