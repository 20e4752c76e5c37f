#include "checks/loans/loan.h"

#include "core/damage.h"
#include "recorder/recorder.h"
#include "support/text.h"

namespace clsan::loans {
namespace {

std::string User(const Loan& loan) { return loan.kernel ? Cat("kernel ", Quoted(loan.kernel->name)) : loan.call; }

Finding FindingFor(Kind kind, const Loan& loan, std::string message, Site fault) {
  Finding finding = loan.memory ? FindingAbout(kind, *loan.memory) : Finding{.kind = kind};
  finding.message = std::move(message);
  if (loan.kernel) finding.kernels = {loan.kernel->name};
  if (fault.stack != kNoStack) finding.sites.push_back(std::move(fault));
  finding.sites.push_back({loan.kernel ? "launched" : "enqueued", loan.site});
  if (loan.memory) finding.sites.push_back({kCreated, loan.memory->created});
  return finding;
}

std::string Subject(const Loan& loan) {
  if (!loan.is_storage)
    return Cat("the ", loan.range.Size(), "-byte ", loan.is_written ? "destination" : "source", " of a transfer");
  return Cat(loan.range.Empty() ? "" : "the CL_MEM_USE_HOST_PTR storage of ", Mention(*loan.memory));
}

}  // namespace

void Loan::NoteUser(const char* function, StackId at, const Launch* launch) {
  call = function;
  site = at;
  if (kernel.get() != (launch ? launch->kernel : nullptr)) kernel = launch ? launch->kernel : nullptr;
}

void ReportFreedEarly(const Loan& loan, StackId site) {
  if (Blind()) return;  // It may have waited in a way that clsan cannot see.
  Finding finding =
      FindingFor(Kind::kFreedWhileInUse, loan,
                 Cat(Subject(loan), " was freed before the program had waited for ", User(loan)), {"freed", site});
  finding.details = {"the memory was kept until the command had ended"};
  recorder::Raise(std::move(finding));
}

void ReportUseAfterFree(const Loan& loan) {
  recorder::Raise(FindingFor(Kind::kFreedWhileInUse, loan,
                             Cat(Subject(loan), " was freed, and then used by ", User(loan)), {"freed", loan.freed}));
}

void ReportChangedSource(const Loan& loan, const Damage& change) {
  Finding finding =
      FindingFor(Kind::kHostMemoryChanged, loan,
                 Cat("the source of a non-blocking ", loan.call, " changed before the program had waited for it"), {});
  finding.details = {Cat(DescribeChange(change), loan.source.IsWhole() ? "" : " in the sample compared",
                         "; the device may have got either version")};
  recorder::Raise(std::move(finding));
}

}  // namespace clsan::loans
