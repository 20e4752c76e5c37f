#include "core/ledger/leaks.h"

#include <map>
#include <set>
#include <unordered_set>

#include "core/ledger/labels.h"
#include "core/ledger/ledger.h"
#include "core/ledger/records.h"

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

// A cache makes many programs and kernels at one site, but each of them once. Other objects are all alike.
uint64_t Likeness(Object& object) {
  if (const Program* program = As<Program>(&object))
    return Mix(program->digest, program->source ? program->source->Digest() : 0);
  const Kernel* kernel = As<Kernel>(&object);
  return kernel ? Mix(kernel->info->identity, kernel->owner ? Likeness(*kernel->owner) : 0) : 0;
}

// More than one from each place that has retained it.
bool HasRepeatedReferences(const Object& object) {
  const std::vector<Site> history = FullHistory(object);
  const auto places =
      std::count_if(history.begin(), history.end(), [](const Site& site) { return site.role == kRetained; });
  return object.references > 1 + places;
}

// A table of kernels may name one twice. That is not yet a repeat of the table.
std::set<StackId> FindRepeatingSites(const std::vector<Ref<Object>>& leaked) {
  std::set<StackId> repeating;
  std::map<StackId, std::pair<size_t, std::set<uint64_t>>> made;
  for (const Ref<Object>& object : leaked) {
    if (object->ignored) continue;
    auto& [count, distinct] = made[object->created];
    ++count;
    distinct.insert(Likeness(*object));
    if (SiteHabits(*object) & kReleasesObjects || HasRepeatedReferences(*object)) repeating.insert(object->created);
  }
  for (const auto& [site, objects] : made) {
    if (objects.first >= 2 * objects.second.size()) repeating.insert(site);
  }
  return repeating;
}

}  // namespace

Memory* StorageBehind(Object& object) {
  if (const Mapping* mapping = As<Mapping>(&object)) return mapping->Target().root;
  const Memory* memory = As<Memory>(&object);
  return memory && memory->IsView() ? memory->root : nullptr;
}

bool CountsForItsHolders(Lock& lock, const Memory& root) {
  return !root.Owned() && !root.ignored && !ledger::Inherited(lock, root);
}

std::vector<Finding> DescribeLeaks(Lock& lock, const std::vector<Ref<Object>>& leaked) {
  std::vector<Finding> findings;
  std::map<std::tuple<StackId, ObjectType, std::string>, size_t> by_site;
  const std::set<StackId> repeating = FindRepeatingSites(leaked);
  std::unordered_set<const Object*> claimed;
  for (const Ref<Object>& object : leaked) {
    if (object->ignored) continue;
    Finding finding = FindingAbout(Kind::kLeak, *object);
    finding.bytes = object->OwnBytes();
    finding.sites = {{kCreated, object->created}};
    finding.history = FullHistory(*object);
    finding.made_once = !repeating.contains(object->created);
    // A singleton is made by whichever test comes first, and is no fault of that one.
    if (const Label* label = labels::Of(lock, *object); label && !(label->is_test && finding.made_once))
      finding.label = label->text;
    AddKept(*object, 0, claimed, finding);
    const auto [known, is_new] = by_site.try_emplace({object->created, object->type, finding.label}, findings.size());
    if (is_new) {
      findings.push_back(std::move(finding));
    } else {
      findings[known->second].Absorb(finding);
    }
  }
  return findings;
}

}  // namespace clsan
