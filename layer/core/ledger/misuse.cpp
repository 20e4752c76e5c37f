#include "core/ledger/misuse.h"

#include "recorder/recorder.h"
#include "support/text.h"

namespace clsan {
namespace {

Finding Misuse(Kind kind, const Object& object, Site misuse, std::string message) {
  Finding finding = FindingAbout(kind, object);
  finding.message = std::move(message);
  finding.sites = {std::move(misuse), {kCreated, object.created}};
  finding.history = FullHistory(object);
  finding.details = {"the call was not passed to the driver"};
  return finding;
}

}  // namespace

void ReportOverRelease(Lock& /*lock*/, const Object& object, const char* call, StackId site) {
  recorder::Raise(Misuse(Kind::kOverRelease, object, {"released again", site},
                         Cat(call, " on ", Mention(object), " that the program no longer owns")));
}

void ReportUseAfterRelease(Lock& /*lock*/, const Object& object, const char* call, StackId site) {
  recorder::Raise(Misuse(Kind::kUseAfterRelease, object, {"used", site},
                         Cat(call, " was given ", Mention(object), " that had been released")));
}

void ReportDeadArgument(Lock& /*lock*/, const Object& object, const KernelInfo& kernel, uint32_t argument,
                        StackId site) {
  Finding finding =
      Misuse(Kind::kUseAfterRelease, object, {"launched", site},
             Cat("kernel ", Quoted(kernel.name), " was launched on ", Mention(object), " that had been released"));
  finding.kernels = {kernel.name};
  finding.details.insert(finding.details.begin(), Cat("it is still bound as ", kernel.MentionArgument(argument),
                                                      "; setting an argument does not retain it"));
  recorder::Raise(std::move(finding));
}

void ReportInteriorFree(Lock& /*lock*/, const Object& object, size_t offset, const char* call, StackId site) {
  recorder::Raise(Misuse(Kind::kInvalidHandle, object, {"freed", site},
                         Cat(call, " was given a pointer ", Counted(offset, "byte"), " into ", Mention(object))));
}

void ReportWrongType(Lock& /*lock*/, const Object& object, HandleType expected, const char* call, StackId site) {
  recorder::Raise(Misuse(Kind::kInvalidHandle, object, {"used", site},
                         Cat(call, " was given ", Mention(object), " where it takes a ", CName(expected))));
}

}  // namespace clsan
