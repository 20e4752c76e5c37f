#include "report/causes.h"

#include <unordered_map>

#include "report/blame.h"
#include "support/text.h"

namespace clsan {
namespace {

// Two callers may well have forgotten a release each.
constexpr size_t kLeastCallers = 3;
// Past a library's own wrappers of the call, and short of the entry points that lead there.
constexpr size_t kFramesOfAMaker = 4;

// The call, and the native frames between it and the user's code or Python. Empty if there are none.
std::string WayThroughLibraries(const Stack& stack, size_t most_frames = kFramesOfAMaker) {
  std::string way;
  const Frame* const user = stack.UserFrame();
  for (const Frame& frame : std::span(stack.frames).first(std::min(stack.frames.size(), most_frames))) {
    if (&frame == user || frame.module == kPythonModule || frame.module.empty()) break;
    // A header's code is compiled anew for each caller.
    way += frame.line != 0 ? Cat("|", frame.file, ":", frame.line) : Cat("|", frame.module, "+", frame.offset);
  }
  return way.empty() ? "" : stack.call + way;
}

// A retain in a header, as of the C++ bindings, is that of the code which has used the header.
std::string PlaceOfRetain(const Stack& stack) {
  const Frame* user = stack.UserFrame();
  if (!user) return "";
  const std::string way = WayThroughLibraries(stack, SIZE_MAX);
  return stack.frames[0].module == user->module
             ? Cat(way, "|", user->file, ":", user->line, "|", user->line != 0 ? 0 : user->offset)
             : way;
}

}  // namespace

const Site* BlamedRetain(const Finding& leak) {
  const auto blamed = std::find_if(leak.history.begin(), leak.history.end(),
                                   [](const Site& site) { return site.note == kLacksItsRelease; });
  return blamed == leak.history.end() ? nullptr : &*blamed;
}

void AssignCauses(Report& report) {
  std::unordered_map<std::string, std::vector<StackId>> callers;
  for (const Finding& finding : report.findings) {
    if (finding.kind != Kind::kLeak || finding.sites.empty() || BlamedRetain(finding)) continue;
    std::vector<StackId>& known = callers[WayThroughLibraries(report.MainStack(finding))];
    if (known.size() < kLeastCallers) AppendUnique(known, finding.sites[0].stack);
  }
  std::unordered_map<std::string, std::string> names;
  for (ReportedFinding& finding : report.findings) {
    std::string key;
    if (const Site* retain = BlamedRetain(finding)) {
      key = PlaceOfRetain(report.stacks[retain->stack]);
    } else if (finding.kind == Kind::kLeak) {
      key = WayThroughLibraries(report.MainStack(finding));
      if (callers[key].size() < kLeastCallers) key.clear();
    }
    key = key.empty() ? IdentityWithoutLabel(finding) : Cat(finding.object, "|", key);
    finding.cause = names.try_emplace(key, finding.fingerprint_v2).first->second;
  }
}

}  // namespace clsan
