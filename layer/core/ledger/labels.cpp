#include "core/ledger/labels.h"

#include <map>

#include "core/ledger/ledger.h"
#include "support/immortal.h"

namespace clsan::labels {
namespace {

// By the first serial that has the label.
struct Stretches : std::map<uint64_t, std::shared_ptr<const Label>> {};

Stretches& State(Lock& /*lock*/) { return Immortal<Stretches>(); }

const Label* Before(const Stretches& stretches, Stretches::const_iterator place) {
  return place == stretches.begin() ? nullptr : std::prev(place)->second.get();
}

}  // namespace

void Switch(Lock& lock, std::shared_ptr<const Label> label) {
  State(lock)[ledger::LastSerial(lock) + 1] = std::move(label);
}

const Label* Of(Lock& lock, const Object& object) {
  const Stretches& stretches = State(lock);
  return Before(stretches, stretches.upper_bound(object.serial));
}

void Forget(Lock& lock, const Label& label, uint64_t since) {
  Stretches& stretches = State(lock);
  for (auto stretch = stretches.upper_bound(since); stretch != stretches.end();) {
    const Label* its = stretch->second.get();
    stretch = its == &label || its == Before(stretches, stretch) ? stretches.erase(stretch) : std::next(stretch);
  }
}

}  // namespace clsan::labels
