#include "core/ledger/quarantine.h"

namespace clsan {

void Quarantine::Admit(Lock& /*lock*/, Object& object, uint64_t bytes, std::function<void()> release) {
  std::deque<Entry>& entries = entries_[static_cast<size_t>(HandleTypeOf(object.type))];
  object.address_reserved = true;
  entries.push_back({&object, bytes, std::move(release)});
  bytes_ += bytes;
  while (entries.size() > kMostPerType || (bytes_ > kMostBytes && !entries.empty())) ReleaseOldest(entries);
}

void Quarantine::Drain(Lock& /*lock*/) {
  // Backwards, so that events go before their queues and kernels before their programs.
  for (auto entries = entries_.rbegin(); entries != entries_.rend(); ++entries) {
    while (!entries->empty()) ReleaseOldest(*entries);
  }
}

void Quarantine::ReleaseOldest(std::deque<Entry>& entries) {
  entries.front().object->address_reserved = false;
  bytes_ -= entries.front().bytes;
  AfterUnlock(std::move(entries.front().release));
  entries.pop_front();
}

}  // namespace clsan
