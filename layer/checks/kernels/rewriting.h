#pragma once

#include <optional>
#include <string>

#include "checks/kernels/protocol.h"
#include "core/build.h"

// From a build to its rewritten source, by way of the cache. Not under the Lock.
namespace clsan::kernels {

// Without its headers. It sets `refusal` for a language that the rewriter does not take.
RewriteRequest RequestFor(cl_device_id device, const std::string& source, std::string_view options, bool is_unit,
                          std::string& refusal);

// All that the rewriter will need of the build, as it is now. If that cannot be had, it sets `refusal`.
RewriteRequest CaptureBuild(const Program& program, cl_device_id device, const Build& build, std::string& refusal);

// Empty if it would have to ask the driver from inside a callback.
std::optional<Rewritten> Rewrite(const Context& context, cl_device_id device, RewriteRequest request);

// For the model alone, with no call to the driver. Empty if the source may depend on the driver's macros.
std::optional<Rewritten> RewriteForAnyDriver(RewriteRequest request);

// Programs keep binaries and load them again, in this run or a later one. So the build is kept under a hash of each
// binary that the program is given.
std::string BinaryKey(const unsigned char* binary, size_t size);
void RememberBuild(const std::string& binary_key, const RewriteRequest& request);
std::optional<RewriteRequest> RecallBuild(const std::string& binary_key);

}  // namespace clsan::kernels
