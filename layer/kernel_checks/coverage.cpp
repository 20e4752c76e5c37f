#include "kernel_checks/coverage.h"

#include <set>
#include "objects/ledger.h"
#include "runtime/journal.h"
#include "support/immortal.h"
#include "support/text.h"

namespace clsan::kernel_checks {

namespace {

struct Group {
  std::string first;
  std::set<uint64_t> kernels;
};

struct Coverage {
  std::set<uint64_t> checked;
  std::map<std::string, Group> by_reason;
};

void Note(const KernelInfo& kernel, const char* what, const std::string& reason, const char* remedy) {
  Group& group = Immortal<Coverage>().by_reason[reason];
  if (group.first.empty()) group.first = kernel.name;
  if (group.kernels.insert(kernel.identity).second)
    journal::Note(Unchecked{Cat(what, ", such as ", Quoted(group.first)), reason, group.kernels.size(), remedy});
}

}  // namespace

void NoteCheckedLaunch(Lock& lock, const KernelInfo& kernel, std::span<const Ref<const Rewritten>> units) {
  ++ledger::RunTotals(lock).checked_launches;
  if (!Immortal<Coverage>().checked.insert(kernel.identity).second) return;
  ++ledger::RunTotals(lock).checked_kernels;
  for (const Ref<const Rewritten>& unit : units) {
    for (const std::string& gap : unit->gaps) Note(kernel, "parts of kernels", Cat("their program has ", gap), "");
  }
}

void NoteUncheckedLaunch(Lock& /*lock*/, const KernelInfo& kernel, const std::string& reason, const char* remedy) {
  Note(kernel, "kernels without kernel checks", reason, remedy);
}

}  // namespace clsan::kernel_checks
