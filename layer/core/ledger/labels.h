#pragma once

#include <memory>
#include <string>

#include "core/ledger/object.h"

namespace clsan {

struct Label {
  std::string text;
  bool is_test;
};

// In which span of the run each object was made. That follows from its serial, so objects pay nothing for it.
namespace labels {

// For objects that are made from now on. It may be null.
void Switch(Lock& lock, std::shared_ptr<const Label> label);

// Null if it has none.
const Label* Of(Lock& lock, const Object& object);

// None of the objects that have it is alive. It was first switched to when the last serial was `since`.
void Forget(Lock& lock, const Label& label, uint64_t since);

}  // namespace labels
}  // namespace clsan
