#include "core/check.h"

#include <algorithm>
#include <cstring>

#include "support/immortal.h"

namespace clsan {
namespace {

const void* FunctionAt(const Check& check, size_t slot) {
  const void* const* table = nullptr;
  std::memcpy(static_cast<void*>(&table), static_cast<const void*>(&check), sizeof table);
  return table[slot];
}

struct Lists : std::array<std::vector<Check*>, checks_by_slot.size()> {};

}  // namespace

void SetChecks(std::span<Check* const> checks) {
  const Check plain;
  for (size_t slot = 0; slot < SlotOf(&Check::EndOfHooks); ++slot) {
    std::vector<Check*>& list = Immortal<Lists>().at(slot) = {checks.begin(), checks.end()};
    std::erase_if(list, [&](const Check* check) { return FunctionAt(*check, slot) == FunctionAt(plain, slot); });
    checks_by_slot[slot] = list;
  }
  enabled_checks = checks;
}

}  // namespace clsan
