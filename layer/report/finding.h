#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "checks/list.h"

namespace clsan {

enum class Severity { kError, kWarning };

enum class Kind {
#define X(enumerator, ...) enumerator,
  CLSAN_FINDING_KINDS(X)
#undef X
};

struct KindInfo {
  Kind kind;
  std::string_view name;
  Severity severity;
  std::string_view meaning;
};

inline constexpr KindInfo kKinds[] = {
#define X(enumerator, name, severity, meaning) {Kind::enumerator, name, Severity::severity, meaning},
    CLSAN_FINDING_KINDS(X)
#undef X
};

constexpr const KindInfo& Info(Kind kind) { return kKinds[static_cast<size_t>(kind)]; }
constexpr std::string_view Name(Severity severity) { return severity == Severity::kError ? "error" : "warning"; }

constexpr std::optional<Kind> KindNamed(std::string_view name) {
  for (const KindInfo& info : kKinds) {
    if (info.name == name) return info.kind;
  }
  return std::nullopt;
}

// Names a stack within one recording or report.
using StackId = uint32_t;
inline constexpr StackId kNoStack = 0;

struct Frame {
  std::string module{};
  std::string build_id{};
  uint64_t offset = 0;  // Of an address inside the call instruction, as addr2line takes it.
  std::string function{};
  std::string file{};
  uint32_t line = 0;
  bool inlined = false;

  // Whether it is known to be in the user's own source, and not in a wrapper, a library or a runtime.
  bool IsUserSource() const;
  // Fingerprints go by this, which must never change.
  bool IsUninstalledSource() const;
  // Its headers too, wherever they are installed.
  bool IsSyclRuntime() const;
  // CPython's own code, and not the Python that it runs.
  bool IsInterpreter() const;
  // pytest or GoogleTest.
  bool IsTestRunner() const;
};

// The module of a frame of Python code.
inline constexpr const char* kPythonModule = "<python>";

struct Stack {
  std::string call{};  // The intercepted function.
  std::vector<Frame> frames{};
  bool symbolized = false;

  // The innermost frame that is likely the user's own code, and not a wrapper, a library or a runtime. Null if the
  // stack is empty.
  const Frame* UserFrame() const;
};

// One place in the program, and the part that it plays in a finding.
struct Site {
  std::string role{};  // A past participle: "created", "released", "launched".
  StackId stack = kNoStack;
  uint64_t count = 1;
  std::string note{};
};

inline constexpr const char* kCreated = "created";
inline constexpr const char* kRetained = "retained";
inline constexpr const char* kReleased = "released";

// Objects that the program has released, but that a leak keeps alive. Each is held by the last entry before it that
// is one level shallower.
struct Kept {
  std::string object{};
  StackId stack = kNoStack;
  uint32_t depth = 0;
  uint64_t count = 0;
  uint64_t bytes = 0;
};

// Changed bytes on one side of an object. Offsets count from its first byte, so those before it are negative.
struct Damage {
  int64_t first = 0;
  int64_t last = 0;
  uint64_t changed = 0;
  uint64_t band = 0;
  bool reaches_edge = false;
};

// A place in a kernel's source at which something went wrong, and the first time that it did.
struct KernelAccess {
  std::string file{};  // For SPIR-V, this and the line may be unknown.
  uint32_t line = 0;
  uint32_t column = 0;
  std::string function{};
  std::string text{};        // Of the line.
  std::string expression{};  // With macros expanded. SPIR-V has none.
  std::vector<uint64_t> work_item{};
  int64_t offset = 0;  // From the object's first byte. Both are zero for an image.
  uint64_t size = 0;
  uint64_t hits = 0;
  uint64_t reach = 0;  // The end of the farthest of them, if it lies within 2 GB after the first byte.
  bool is_store = false;
  std::string role{};  // What happened there, such as "written" or "used". Empty for an access that was stopped.
  std::vector<int64_t> pixel{};
  std::vector<uint64_t> image_extent{};
  std::vector<std::string> excerpt{};  // Its line and those around it, if they are known.
  uint32_t excerpt_start = 0;          // The number of the first.
};

// One of the two commands of a race.
struct RacingCommand {
  std::string name{};        // `kernel "blur"`, or the call.
  std::string deed{};        // "writes a 4000-byte buffer".
  uint32_t queue = 0;        // Among all that the process has made, from 1.
  StackId stack = kNoStack;  // That made the queue.
};

// A launch that is known to have had a part in a finding's first occurrence.
struct NamedLaunch {
  std::string kernel{};
  uint64_t number = 0;                 // Among all of the process's, from 1. Zero if it is not known.
  uint64_t kernel_number = 0;          // Likewise among those of its kernel.
  std::vector<std::string> scalars{};  // "n = 1000".
};

struct Finding {
  Kind kind = Kind::kLeak;
  uint64_t count = 1;
  std::string message{};  // Of a leak only its ending, if any: the headline changes as findings merge.
  std::string object{};   // The type of the object concerned.
  uint64_t size = 0;      // Of that object, in bytes.
  uint64_t bytes = 0;     // Held by a leak in all, with what it keeps alive.
  std::vector<std::string> names{};
  std::vector<std::string> kernels{};
  std::vector<std::string> details{};
  std::vector<Site> sites{};    // These tell one finding from another.
  std::vector<Site> history{};  // These only explain it.
  std::vector<Kept> keeps{};
  std::vector<Damage> damage{};
  std::vector<KernelAccess> accesses{};  // One, or two that have roles.
  std::vector<uint64_t> shared_bytes{};  // Of a race: the first and the last of a run, or nothing.
  std::string hint{};                    // If the check knows better than Hint.
  std::string label{};                   // Of the span of the run in which it happened.
  std::vector<NamedLaunch> launches{};
  // Of a leak: its site has released nothing, and has not made the same thing twice over.
  bool made_once = false;
  std::vector<RacingCommand> commands{};  // The earlier one first.

  // The one that tells most.
  StackId MainSite() const { return sites.empty() ? kNoStack : sites[0].stack; }
  // Those that tell one finding from another. What a store is seen to race with differs from run to run.
  std::span<const KernelAccess> TellingAccesses() const {
    return std::span(accesses).first(std::min<size_t>(accesses.size(), kind == Kind::kDataRace ? 1 : 2));
  }
  // Adds another occurrence of the same finding. Both must name their stacks from the same table.
  void Absorb(const Finding& other);
};

// Calls `visit` with a reference to each stack id of a finding.
template <class AnyFinding, class Visit>
void ForEachStack(AnyFinding& finding, Visit visit) {
  for (auto& site : finding.sites) visit(site.stack);
  for (auto& site : finding.history) visit(site.stack);
  for (auto& kept : finding.keeps) visit(kept.stack);
  for (auto& command : finding.commands) visit(command.stack);
}

// Equal for occurrences of the same finding.
std::string Identity(const Finding& finding);
std::string IdentityWithoutLabel(const Finding& finding);

// A leak that costs next to nothing, however long the process runs.
bool IsSmallAndMadeOnce(const Finding& finding);

std::string Headline(const Finding& finding);
// What that says of a leak's objects: `2 buffers (READ_ONLY) of 100 bytes`.
std::string DescribeLeaked(const Finding& leak);
inline constexpr const char* kMayDiffer = ", so the results may differ from those of a run without it";

// "(3, 0)".
std::string DescribeWorkItem(const std::vector<uint64_t>& ids);

// The lines under the headline.
std::vector<std::string> Details(const Finding& finding);

// "4000-byte buffer", "kernel".
std::string SizedNoun(std::string_view object, uint64_t size);

}  // namespace clsan
