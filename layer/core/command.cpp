#include "core/command.h"

#include <algorithm>

#include "support/text.h"

namespace clsan {

Range::Range(cl_uint dimensions, const size_t* offset, const size_t* global, const size_t* local)
    : dimensions(dimensions <= 3 ? dimensions : 0) {
  if (offset) std::copy_n(offset, this->dimensions, this->offset.begin());
  if (global) std::copy_n(global, this->dimensions, this->global.begin());
  if (local) std::copy_n(local, this->dimensions, this->local.begin());
}

std::string Range::Describe() const {
  const auto sizes = [&](const std::array<size_t, 3>& values) {
    std::vector<std::string> parts;
    for (cl_uint i = 0; i < dimensions; ++i) parts.push_back(Cat(values[i]));
    return Join(parts, " x ");
  };
  constexpr std::array<size_t, 3> kNone{};
  return Cat("global size ", sizes(global), local == kNone ? "" : Cat(", local size ", sizes(local)),
             offset == kNone ? "" : Cat(", offset ", sizes(offset)));
}

void Command::AlsoWaitFor(SharedEvent event) {
  // A malformed list must reach the driver as it is, to fail as it would have.
  if ((wait_list.count == 0) != (wait_list.events == nullptr)) return;
  if (own_events_.empty()) longer_wait_list_.assign(wait_list.events, wait_list.events + wait_list.count);
  AppendUnique(longer_wait_list_, event->Get());
  own_events_.push_back(std::move(event));
  wait_list = {static_cast<cl_uint>(longer_wait_list_.size()), longer_wait_list_.data()};
}

}  // namespace clsan
