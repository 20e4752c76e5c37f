#pragma once

#include <optional>

#include "objects/call.h"

// User events that commands wait on in vain.
namespace clsan {

// The finding, if nothing can complete the event any more: at its last release, or at exit.
std::optional<Finding> DescribeStranded(Lock& lock, const Event& event);

// A program that waits for such a command hangs until it is killed, and never reaches its exit. So while a wait lasts,
// the recording says which user events it depends on.
class WaitWatch {
 public:
  WaitWatch() = default;
  WaitWatch(const WaitWatch&) = delete;
  WaitWatch& operator=(const WaitWatch&) = delete;
  ~WaitWatch();

  void Watch(Lock& lock, Call& call, const std::vector<Ref<Gate>>& gates);

 private:
  std::vector<Finding> suspected_;
};

}  // namespace clsan
