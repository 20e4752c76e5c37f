#pragma once

#include <array>
#include <map>
#include <string_view>

#include "checks/kernels/protocol.h"
#include "core/command.h"
#include "core/footprint.h"

// Decides which checks one launch can do without. It never says that an access is wrong.
namespace clsan::proof {

struct ArgumentFacts {
  enum class Kind { kUnknown, kScalar, kNull, kObject };

  Kind kind = Kind::kUnknown;
  std::string_view bytes{};  // Of a scalar.
  uint64_t size = 0;
  uint64_t offset = 0;  // Of the pointer in its object.
  bool is_readable = true;
  bool is_writable = true;
  bool is_local = false;
  uint64_t alignment = 1;          // Of the object's first byte.
  std::array<size_t, 3> extent{};  // Of an image,
  size_t pixel_size = 0;           // which is zero if it has mipmaps.
};

// By site, the checks that are needed there.
using Checks = std::map<uint32_t, int>;

// How the work-items of a launch use one argument.
struct Sharing {
  std::set<uint32_t> sites{};
  bool may_race = false;  // With itself. It says nothing of other arguments that are the same memory.
};

struct Verdict {
  bool IsProved() const { return is_complete && !sees_other_memory && needed.empty(); }

  bool is_complete = false;        // If not, every check is needed.
  bool sees_other_memory = false;  // In ways that have no site.
  Checks needed{};
  Footprints footprints{};         // Empty if it may reach memory other than through its arguments.
  std::vector<Sharing> sharing{};  // By argument, for Scope::kLaunchWithSharing. Empty if the footprints are.
  uint64_t steps = 0;              // That it took, of about 0.1 microseconds each.
};

// The arguments that a verdict can depend on.
std::vector<uint32_t> ArgumentsThatMatter(const Model& model, const KernelDescription& kernel);

// The work-items that a verdict speaks for.
enum class Scope {
  kLaunch,
  kLaunchWithSharing,
  kFirstWorkItem,  // Its ids are plain numbers, which leaves fewer branches open.
  kAnyRange,
};

// It needs a large stack.
Verdict Prove(const Model& model, const KernelDescription& kernel, const Range& range,
              std::span<const ArgumentFacts> arguments, Scope scope = Scope::kLaunch);

}  // namespace clsan::proof
