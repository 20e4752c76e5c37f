#include "report/blame.h"

#include <algorithm>
#include <tuple>

namespace clsan {
namespace {

// How many calls two stacks share, from the outermost in. A function that both are in counts too, at whatever line.
size_t SharedCalls(const Stack& a, const Stack& b) {
  const auto same_place = [](const Frame& x, const Frame& y) {
    return x.module == y.module && x.function == y.function && (x.line != 0 ? x.line == y.line : x.offset == y.offset);
  };
  const auto [x, y] = std::mismatch(a.frames.rbegin(), a.frames.rend(), b.frames.rbegin(), b.frames.rend(), same_place);
  const bool same_function =
      x != a.frames.rend() && y != b.frames.rend() && !x->function.empty() && x->function == y->function;
  return static_cast<size_t>(x - a.frames.rbegin()) + (same_function ? 1 : 0);
}

struct Tally {
  Site* site;
  uint64_t left;
};

}  // namespace

void BlameUnmatchedReference(Finding& leak, const std::vector<Stack>& stacks) {
  if (leak.sites.empty()) return;
  std::vector<Tally> references = {{leak.sites.data(), leak.count}};
  std::vector<Tally> releases;
  for (Site& site : leak.history) {
    if (site.role == kRetained) references.push_back({&site, site.count});
    if (site.role == kReleased) releases.push_back({&site, site.count});
  }
  if (references.size() == 1 || releases.empty()) return;

  struct Pair {
    std::tuple<size_t, bool> affinity;
    Tally* reference;
    Tally* release;
  };
  std::vector<Pair> pairs;
  for (Tally& reference : references) {
    for (Tally& release : releases) {
      pairs.push_back(
          {{SharedCalls(stacks[reference.site->stack], stacks[release.site->stack]), reference.left == release.left},
           &reference,
           &release});
    }
  }
  // On a tie the earlier reference is answered, since the maker of an object seldom forgets it while a sharer
  // remembers.
  std::stable_sort(pairs.begin(), pairs.end(), [](const Pair& a, const Pair& b) { return a.affinity > b.affinity; });
  for (const Pair& pair : pairs) {
    const uint64_t matched = std::min(pair.reference->left, pair.release->left);
    pair.reference->left -= matched;
    pair.release->left -= matched;
  }
  const auto most = std::max_element(references.begin(), references.end(),
                                     [](const Tally& a, const Tally& b) { return a.left < b.left; });
  most->site->note = kLacksItsRelease;
}

}  // namespace clsan
