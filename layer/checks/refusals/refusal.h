#pragma once

#include "checks/refusals/reasons.h"

namespace clsan::refusals {

// A call that the driver has refused, for as long as the program may yet put it right.
struct Refusal {
  // What a later call, which the driver has accepted, says of it.
  enum class Sequel { kUnrelated, kPutsRight, kGoesPast };

  // Not under the Lock. The first is empty for a command whose loss changes no result.
  static std::optional<Refusal> Of(const Command& command, cl_int error);
  static Refusal Of(Call& call, const RefusedArgument& argument, cl_int error);
  static Refusal Of(Call& call, const Program& program, cl_int error);

  Sequel After(const Command& accepted);
  bool IsPutRightByBuilding(const Program& built) const;
  // Whether After may have anything to say of the plan's launches.
  bool Concerns(const Plan& plan) const;
  bool IsLike(const Refusal& other) const;

  Finding finding;
  cl_int error = CL_SUCCESS;
  const Context* context = nullptr;  // Only to compare.
  bool is_suspected = false;         // It is in the recording, in case the process is killed.

  Ref<const LaunchRecord> launch{};
  uint64_t objects_digest = 0;
  bool is_indivisible_range = false;

  Ref<const Kernel> kernel{};  // Of an argument.
  cl_uint index = 0;

  Ref<Memory> root{};  // Of a transfer: what it would have written, or else read.
  Extent extent{};
  bool writes = false;

  bool is_replay = false;

  Ref<const Program> program{};
  std::shared_ptr<const KernelSource> source{};
  std::optional<std::string> wanted_kernel{};  // Once the program has asked for one. Empty for all.
};

// After such an error other values may do, and the program cannot know without trying.
bool IsAboutLimits(cl_int error);

// A driver may give these for any call, once a command has failed on the device.
bool MayTellOfAFailure(cl_int error);

}  // namespace clsan::refusals
