#pragma once

#include "spirv/body.h"

namespace clsan::rewriter::spirv {

// What a compiler makes of one access in the source, where that is more than a load or a store of just those bytes.
class Idioms {
 public:
  // A load and a store at one place, as in `a[i] += 1` or `v[i].x = 1`.
  struct Update {
    const Instruction* load;
    const Instruction* store;
    bool reads;  // Not if the load only keeps the other lanes.
  };

  explicit Idioms(const Body& body);

  // That the load or the store belongs to, or null.
  const Update* UpdateOf(const Instruction& access) const;
  // A bit for each lane of a vector that is used or changed. Zero for all, and empty if which is not known.
  std::optional<uint32_t> LanesOf(const Instruction& access) const;
  // An optimizer may move a load that cannot fault in front of the test that keeps it from racing.
  bool MayBeSpeculative(const Instruction& load) const;

 private:
  bool IsSurelyUsed(const Instruction& value, int depth) const;
  bool DependsOn(Id value, Id load, int depth) const;
  void FindUpdate(const Instruction& store, const std::unordered_map<Id, const Instruction*>& loads);
  // Those of `value` that are not the same lanes of `load`.
  std::optional<uint32_t> ChangedLanes(Id value, const Instruction& load) const;
  std::optional<uint32_t> UsedLanes(const Instruction& load) const;

  const Body& body_;
  std::unordered_multimap<Id, const Instruction*> users_;
  std::unordered_map<const Instruction*, Id> blocks_;
  std::unordered_map<const Instruction*, Update> updates_;
};

// A bit for each lane that the compiler may have left undefined, as it does the fourth of a 3-vector. A detector must
// not look at those.
uint32_t UndefinedLanes(const Body& body, Id value, int depth = 0);

}  // namespace clsan::rewriter::spirv
