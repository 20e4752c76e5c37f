#include "checks/kernels/coverage.h"

#include <set>

#include "core/ledger/ledger.h"
#include "recorder/recorder.h"
#include "support/immortal.h"
#include "support/text.h"

namespace clsan::kernels {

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
    recorder::Note(Unchecked{Cat(what, ", such as ", Quoted(group.first)), reason, group.kernels.size(), remedy});
}

}  // namespace

void NoteCheckedLaunch(Lock& lock, const KernelInfo& kernel, std::span<const std::shared_ptr<const Rewritten>> units) {
  ++ledger::RunTotals(lock).checked_launches;
  if (!Immortal<Coverage>().checked.insert(kernel.identity).second) return;
  ++ledger::RunTotals(lock).checked_kernels;
  for (const std::shared_ptr<const Rewritten>& unit : units) {
    for (const std::string& gap : unit->gaps) Note(kernel, "parts of kernels", Cat("their program has ", gap), "");
  }
}

void NoteUncheckedLaunch(Lock& /*lock*/, const KernelInfo& kernel, const std::string& reason, const char* remedy) {
  Note(kernel, "kernels without kernel checks", reason, remedy);
}

}  // namespace clsan::kernels
