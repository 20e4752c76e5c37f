#include "report/hints.h"

#include <algorithm>

#include "support/text.h"

namespace clsan {
namespace {

bool HasDetail(const Finding& finding, std::string_view text) {
  return std::any_of(finding.details.begin(), finding.details.end(),
                     [&](const std::string& detail) { return detail.find(text) != std::string::npos; });
}

bool WasRetained(const Finding& finding) {
  return std::any_of(finding.history.begin(), finding.history.end(),
                     [](const Site& site) { return site.role == kRetained; });
}

constexpr const char* kRoundedUp =
    "there are more work-items than elements; if the global size is rounded up, the kernel needs `if (i < n)`";

std::string AccessHint(const Finding& finding) {
  const KernelAccess& access = finding.accesses[0];
  if (finding.kind == Kind::kMisalignedAccess && finding.object == "local argument" && access.size != 0 &&
      access.offset % access.size == 0)
    return "a local argument is aligned only as its parameter's type is; declare it with the type of the cast";
  if (finding.kind == Kind::kMisalignedAccess)
    return "a cast does not align a pointer; vloadN and vstoreN need only the alignment of one element";
  if (finding.kind == Kind::kWrongProof) return "without verify_proofs clsan would have missed this; please report it";
  if (finding.object == "local argument" || finding.object == "variable") {
    if (access.reach <= finding.size) return "";
    return Cat("to hold what this line reaches, it needs ", access.reach, " bytes",
               finding.object == "variable"
                   ? ""
                   : ": that is the least size for clSetKernelArg, which takes bytes and not elements");
  }
  const bool starts_at_end = finding.size != 0 && static_cast<uint64_t>(access.offset) == finding.size;
  return starts_at_end && access.work_item.size() == 1 && access.work_item[0] * access.size == finding.size ? kRoundedUp
                                                                                                            : "";
}

std::string OverrunHint(const Finding& finding) {
  if (finding.damage.size() != 1 || finding.damage[0].first < 0 || finding.size == 0) return "";
  const Damage& damage = finding.damage[0];
  const auto end = static_cast<uint64_t>(damage.last) + 1;
  if (static_cast<uint64_t>(damage.first) > finding.size + 1 || damage.reaches_edge) return "";
  if (finding.size > 8 && (end == 4 * finding.size || end == 8 * finding.size)) {
    return Cat("exactly ", end / finding.size,
               " times the size was written; was the size given in elements and not in bytes?");
  }
  if (HasDetail(finding, "but it holds")) return kRoundedUp;
  return end - finding.size <= 8 ? "this looks like one element too many: a <= for a <, or a terminator with no room"
                                 : "";
}

}  // namespace

std::string HintAfterCrash(bool had_launches_in_flight, bool had_kernel_checks) {
  if (had_kernel_checks && had_launches_in_flight)
    return "if the launch was proved or unchecked, --verify-proofs and --fail-on-unchecked tell; else try --detect "
           "host";
  if (had_kernel_checks) return "no kernel was running; try --detect host, or build the program with AddressSanitizer";
  return had_launches_in_flight
             ? "run again with --kernel-checks, which stops a kernel's stray access and gives its line"
             : "no kernel was running; try AddressSanitizer, or --kernel-checks if one has run that may have damaged "
               "host memory";
}

std::string Hint(const Finding& finding) {
  if (!finding.hint.empty()) return finding.hint;
  if (!finding.accesses.empty() && finding.accesses[0].role.empty()) return AccessHint(finding);
  if (finding.kind == Kind::kOutOfBoundsWrite) return OverrunHint(finding);
  if (finding.kind == Kind::kLeak && finding.object == "mapping")
    return "each map needs an unmap, even if the buffer is released";
  if (finding.kind == Kind::kLeak && finding.object == "event" && !finding.names.empty() && !WasRetained(finding)) {
    return "a command's event must be released even after a wait; pass NULL where it is not needed";
  }
  if (finding.kind == Kind::kOverRelease && finding.object != "mapping" && !finding.object.ends_with("allocation") &&
      !WasRetained(finding)) {
    return "it was never retained; a handle from clGet...Info, or one that is copied into a wrapper, brings no "
           "reference";
  }
  if (finding.kind == Kind::kHostMemoryChanged)
    return "wait for the upload's event before reusing its source, or make it blocking";
  return "";
}

}  // namespace clsan
