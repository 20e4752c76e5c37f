#include "objects/misuse.h"

#include "runtime/journal.h"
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
  journal::Raise(Misuse(Kind::kOverRelease, object, {"released again", site},
                        Cat(call, " on ", Mention(object), " that the program no longer owns")));
}

void ReportUseAfterRelease(Lock& /*lock*/, const Object& object, const char* call, StackId site) {
  journal::Raise(Misuse(Kind::kUseAfterRelease, object, {"used", site},
                        Cat(call, " was given ", Mention(object), " that had been released")));
}

void ReportWrongType(Lock& /*lock*/, const Object& object, HandleType expected, const char* call, StackId site) {
  journal::Raise(Misuse(Kind::kInvalidHandle, object, {"used", site},
                        Cat(call, " was given ", Mention(object), " where it takes a ", CName(expected))));
}

}  // namespace clsan
