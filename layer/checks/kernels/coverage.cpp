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

void NoteCheckedKernel(Lock& lock, const KernelInfo& kernel, const CheckedKernel& checked,
                       const proof::Verdict& verdict) {
  if (Immortal<Coverage>().checked.insert(kernel.identity).second) ++ledger::RunTotals(lock).checked_kernels;
  for (const std::string& omission : checked.summary ? checked.summary->omissions : std::vector<std::string>())
    NoteUncheckedPart(lock, kernel, omission);
  if (verdict.is_complete && !verdict.sees_other_memory) return;
  for (const std::shared_ptr<const Rewritten>& unit : checked.units) {
    for (const std::string& gap : unit->gaps) Note(kernel, "parts of kernels", Cat("their program has ", gap), "");
  }
}

void NoteUncheckedKernel(Lock& /*lock*/, const KernelInfo& kernel, const Refusal& refusal) {
  Note(kernel, "kernels without kernel checks", refusal.reason, refusal.remedy);
}

void NoteUncheckedPart(Lock& /*lock*/, const KernelInfo& kernel, const std::string& reason) {
  Note(kernel, "parts of kernels", reason, "");
}

void CountCheckedLaunches(Lock& lock, uint64_t count, bool are_proved) {
  ledger::RunTotals(lock).checked_launches += count;
  if (are_proved) ledger::RunTotals(lock).proved_launches += count;
}

}  // namespace clsan::kernels
