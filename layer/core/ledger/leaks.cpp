#include "core/ledger/leaks.h"

#include <map>
#include <unordered_set>

namespace clsan {
namespace {

// `claimed` sees to it that an object which several leaks keep alive is counted once.
void AddKept(Object& holder, uint32_t depth, std::unordered_set<const Object*>& claimed, Finding& finding) {
  const auto add = [&](Object& kept) {
    if (kept.Owned() || !claimed.insert(&kept).second) return;  // One that is owned is a leak in its own right.
    finding.keeps.push_back({Noun(kept.type), kept.created, depth, 1, kept.OwnBytes()});
    finding.bytes += kept.OwnBytes();
    AddKept(kept, depth + 1, claimed, finding);
  };
  if (holder.owner) add(*holder.owner);
  for (const Ref<Object>& kept : holder.ownership->also_keeps) add(*kept);
}

}  // namespace

std::vector<Finding> DescribeLeaks(Lock& /*lock*/, const std::vector<Ref<Object>>& leaked) {
  std::vector<Finding> findings;
  std::map<std::pair<StackId, ObjectType>, size_t> by_site;
  std::unordered_set<const Object*> claimed;
  for (const Ref<Object>& object : leaked) {
    if (object->ignored) continue;
    Finding finding = FindingAbout(Kind::kLeak, *object);
    finding.bytes = object->OwnBytes();
    finding.sites = {{kCreated, object->created}};
    finding.history = FullHistory(*object);
    AddKept(*object, 0, claimed, finding);
    const auto [known, is_new] = by_site.try_emplace({object->created, object->type}, findings.size());
    if (is_new) {
      findings.push_back(std::move(finding));
    } else {
      findings[known->second].Absorb(finding);
    }
  }
  return findings;
}

}  // namespace clsan
