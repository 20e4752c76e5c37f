#pragma once

#include <atomic>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "checks/kernels/protocol.h"
#include "core/build.h"
#include "core/ledger/records.h"

namespace clsan::kernels {

class CheckedKernel;
struct Variant;

using Units = std::vector<std::shared_ptr<const Rewritten>>;

// Why a launch goes without kernel checks. Empty if it does not.
struct Refusal {
  explicit operator bool() const { return !reason.empty(); }

  std::string reason{};
  const char* remedy = "";
  bool is_lasting = false;  // For all launches of the kernel.
};

// A blocking build is not allowed there.
inline constexpr const char* kInCallback = "it had to be rewritten or built for a launch inside a callback";

// One build of a program, for one device. Nothing is done about it until one of its kernels is launched.
struct CheckedProgram {
  // A copy's program-scope variables are not the original's, so a program that has any keeps to one of the two.
  enum class Choice { kOpen, kCopy, kOriginal };

  bool IsSpirv() const { return !request.spirv.empty(); }
  // Those of `detect` that are compiled into its copies.
  int CompiledDetectors() const;
  // All that the rewriter must know to describe the kernel.
  RewriteRequest RequestFor(std::string_view kernel) const;
  // Adds its rewritten source, or those of its inputs. Not under the Lock.
  Refusal CollectUnits(const std::string& kernel, Units& units);
  // Only the first call counts.
  void Choose(Choice wanted);

  Ref<Context> context;
  cl_device_id device = nullptr;
  Refusal refusal;
  std::string binary_key;                               // If the original was made from a binary.
  RewriteRequest request;                               // What was built,
  std::vector<std::shared_ptr<CheckedProgram>> inputs;  // or else linked from source.
  std::optional<std::string> link_options;
  std::atomic<Choice> choice = Choice::kOpen;

  // Under the Lock. Threads that find one missing may each make it; the first to finish wins.
  std::shared_ptr<const Rewritten> rewritten;
  std::map<std::string, std::shared_ptr<const Rewritten>> rewritten_kernels;  // From SPIR-V, and without state.
  std::map<std::string, std::shared_ptr<CheckedKernel>> kernels;
  std::shared_ptr<const Variant> whole_copy;
};

// By the devices that the context lists.
struct CheckedPrograms : std::map<cl_device_id, std::shared_ptr<CheckedProgram>> {
  // Null if there is none.
  std::shared_ptr<CheckedProgram> For(cl_device_id device) const;
};

// Of a program. It is replaced as a whole, by a build.
struct ProgramBuilds : std::shared_ptr<const CheckedPrograms> {};

// Of a program from SPIR-V. Under the Lock.
struct GivenSpirv : SpirvUnit {};

inline std::shared_ptr<const CheckedPrograms>& BuildsOf(const Object& program) {
  return program.attached.Get<ProgramBuilds>();
}

// This comes before the driver's own call, whose callback may already launch kernels. None of these is under the Lock.
std::shared_ptr<const CheckedPrograms> NoteBuild(const Program& program, const Build& build);
std::shared_ptr<const CheckedPrograms> NoteBinaries(const Binaries& binaries);
void RememberBinaries(const Program& program, const unsigned char* const* binaries);

}  // namespace clsan::kernels
