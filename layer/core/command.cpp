#include "core/command.h"

#include "support/text.h"

namespace clsan {

void Command::AlsoWaitFor(SharedEvent event) {
  // A malformed list must reach the driver as it is, to fail as it would have.
  if ((wait_list.count == 0) != (wait_list.events == nullptr)) return;
  if (own_events_.empty()) longer_wait_list_.assign(wait_list.events, wait_list.events + wait_list.count);
  AppendUnique(longer_wait_list_, event->Get());
  own_events_.push_back(std::move(event));
  wait_list = {static_cast<cl_uint>(longer_wait_list_.size()), longer_wait_list_.data()};
}

}  // namespace clsan
