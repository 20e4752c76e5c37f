#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "checks/kernels/proof/model.h"

namespace clsan {

// What the library and the rewriter say to each other. They are installed together, so this has no versions.

// One program from clCreateProgramWithIL, as it was built or compiled.
struct SpirvUnit {
  std::string module{};
  std::map<uint32_t, std::string> specializations{};  // The bytes of each constant that was set.
  std::string options{};
};

// Those that a copy is held to. Zero where the driver may choose.
struct RequiredSizes {
  bool operator==(const RequiredSizes&) const = default;

  size_t sub_group = 0;
  std::array<size_t, 3> work_group{};
};

// SPIR-V has no macros, so the rewriter is asked again for each copy.
struct SpirvCopy {
  bool is_wanted = false;
  bool has_every_check = false;
  std::map<uint32_t, int> checks{};  // By site.
  RequiredSizes sizes{};
  int local_granule_bits = 0;
};

struct RewriteRequest {
  std::string source;
  std::map<std::string, std::string> headers{};  // Those given to clCompileProgram, by name.
  std::map<std::string, std::string> files{};    // What it may include, by path, as it was at the build.
  std::string working_folder{};                  // At the build. Empty if it includes nothing.
  std::string definitions{};                     // The -D and -U options, as directives.
  std::vector<std::string> include_folders{};
  std::vector<std::string> flags{};                    // All other options.
  std::map<std::string, std::string> driver_macros{};  // With what each expands to.
  std::set<std::string> not_driver_macros{};
  std::set<std::string> overridden_macros{};  // Of the driver's, by one of `definitions`.
  bool has_generic_pointers = false;          // NVIDIA has them without the macro that says so, and PoCL 3 the reverse.
  uint32_t address_bits = 64;
  bool is_cpu = false;
  bool is_unit = false;            // It will be linked with others.
  bool is_for_any_driver = false;  // Only the model is wanted, so nothing is asked that the source does not test.
  bool collects_files = false;     // Only that is asked: to fill in `files` from the disk.
  std::string cache_folder{};      // To prune.
  bool may_vote_inside_loops = true;
  bool computes_global_ids = false;
  int detectors = 0;  // As fault_buffer_layout.h has them.

  // In place of a source.
  std::vector<SpirvUnit> spirv{};  // Several if they were linked.
  std::string link_options{};
  std::string kernel{};  // The only one to rewrite, unless program-scope variables bind others to it.
  SpirvCopy copy{};
};

// A place in the source as the user wrote it.
struct SourcePlace {
  std::string file{};
  uint32_t line = 0;
  uint32_t column = 0;
  std::string text{};  // Of the line.
};

// How many lines a finding quotes on either side of its own.
inline constexpr uint32_t kExcerptReach = 6;

// Consecutive lines of a file, as the user wrote them.
struct SourcePassage {
  std::string file{};
  uint32_t first_line = 0;
  std::string text{};
};

// What the detectors make of a site.
enum class Deed : uint8_t {
  kOther,  // A barrier, a condition, a use of a value, or an access to memory that no other work-item sees.
  kDeclaration,
  kLoad,
  kStore,
  kUpdate,
  kAtomic,
  kCopyFrom,  // The two ends of an asynchronous copy.
  kCopyTo,
};

struct AccessSite {
  bool IsAccess() const { return deed >= Deed::kLoad; }
  bool Writes() const { return IsAccess() && deed != Deed::kLoad && deed != Deed::kCopyFrom; }

  SourcePlace place;
  std::string function;
  std::string expression;  // With macros expanded.

  // Only with detectors.
  uint32_t function_number = 0;
  Deed deed = Deed::kOther;
  uint64_t size = 0;
  uint64_t granule = 0;  // Its offset and its size are multiples of this.
  bool may_be_global = false;
  bool may_be_local = false;
  bool may_store_nan = false;
};

struct DeclaredVariable {
  SourcePlace place;
  std::string name;
  std::string space;
  uint64_t size = 0;
  std::string function{};  // The first to use it.
};

// A pointer, an image or a sampler among a kernel's parameters.
struct BoundedParameter {
  uint32_t index = 0;
  std::string name;
  bool is_local = false;
  bool is_sampler = false;
  uint64_t alignment = 1;  // Of what it points to.
  bool is_pointer = false;
  bool points_to_const = false;
};

// Eight bytes of a structure that a kernel takes by value and uses as a pointer.
struct PointerMember {
  uint32_t index = 0;
  uint64_t offset = 0;
};

struct KernelDescription {
  uint32_t argument_count = 0;
  std::vector<BoundedParameter> parameters{};
  std::set<uint32_t> functions{};  // Those that it can reach, by their number among the source's definitions.
  uint32_t entry = 0;              // The model's function that calls it with a launch's arguments.
  bool sees_groups = false;        // Its results may depend on the size of its work-groups.

  // Only in SPIR-V.
  std::vector<PointerMember> members{};

  // Only with detectors.
  uint64_t local_bytes = 0;  // That its local variables take in a group's shadow. Its local arguments follow them.
  bool has_group_shadow = false;
  bool has_votes = false;
  bool has_unseen_accesses = false;  // Which the detectors cannot follow.
  bool has_unseen_barriers = false;
  std::string unvoted{};  // Why its barriers are not checked for divergence.
};

// After the parameters of its original, a kernel takes the fault buffer, the launch's number in it, and a Region for
// each BoundedParameter and PointerMember; then, for detectors, what emitters/shadows.cl describes. What the source
// needs in front of it is in variant.cpp.
struct Rewritten {
  std::string refusal{};                       // Why there is no source.
  std::vector<std::string> questions{};        // Or else: names that the driver may define. Ask again with the answers.
  std::string source{};                        // Or the module of a SpirvCopy,
  std::string spirv_options{};                 // and what that is built with.
  std::map<std::string, std::string> files{};  // For a request that collects them.
  uint32_t first_id = 0;  // Of the sites, and of the variables. Units that are linked have different ones.
  std::vector<AccessSite> sites{};
  std::vector<DeclaredVariable> variables{};
  std::map<std::string, KernelDescription> kernels{};
  uint32_t function_count = 0;
  proof::Model model{};
  std::set<std::string> gaps{};  // What the checks leave out.
  bool has_state = false;        // Program-scope variables that kernels can change.
  bool is_unit = false;
  bool uses_sub_groups = false;
  bool has_barriers = false;
  bool calls_kernels = false;
  bool looks_up = false;                  // Some pointers are traced by their address.
  std::vector<SourcePassage> passages{};  // For findings to quote.
};

std::string Encode(const RewriteRequest& request);
std::string Encode(const Rewritten& rewritten);
// These throw InputError.
RewriteRequest DecodeRequest(std::string_view bytes);
Rewritten DecodeRewritten(std::string_view bytes);

inline constexpr size_t kLargestHeader = 64 << 20;

// LLVM prunes the files of a cache that start with this.
inline constexpr const char* kCachePrefix = "llvmcache-";

}  // namespace clsan
