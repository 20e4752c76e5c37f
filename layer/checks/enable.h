#pragma once

#include <memory>

#include "checks/list.h"
#include "core/check.h"
#include "core/plan.h"
#include "options/settings.h"
#include "support/immortal.h"

namespace clsan {

// Null if the check is off. It is then never called.
#define X(name)                                               \
  namespace name {                                            \
  std::unique_ptr<Check> MakeCheck(const Settings& settings); \
  }
CLSAN_CHECKS(X)
#undef X

inline void EnableChecks(const Settings& settings) {
  auto& checks = Immortal<std::vector<Check*>>();
#define X(name) \
  if (std::unique_ptr<Check> check = name::MakeCheck(settings)) checks.push_back(check.release());
  CLSAN_CHECKS(X)
#undef X
  SetChecks(checks);
}

}  // namespace clsan
