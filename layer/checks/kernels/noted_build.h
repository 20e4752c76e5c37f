#pragma once

#include "checks/kernels/protocol.h"
#include "core/build.h"

namespace clsan::kernels {

// What it takes to get the models of a build's kernels later. It holds nothing of the driver's, since it lives for as
// long as a launch is remembered.
class NotedBuild {
 public:
  struct Lookup {
    std::shared_ptr<const Rewritten> unit{};  // That has the kernel, or null.
    bool needs_idle_driver = false;
  };

  // Null if there is no source. `inputs` are those of a link.
  static std::shared_ptr<NotedBuild> Of(const Program& program, const Build& build,
                                        std::vector<std::shared_ptr<NotedBuild>> inputs);

  bool HasOptions(const Build& build) const { return options_ == (build.options ? build.options : ""); }

  // Not under the Lock. The first call may run the rewriter.
  Lookup Find(const KernelInfo& kernel, Context& context, bool driver_is_idle);

 private:
  std::optional<RewriteRequest> Request(cl_device_id device) const;
  // Null if it needs the driver.
  std::shared_ptr<const Rewritten> Rewrite(Context& context, bool driver_is_idle);

  std::shared_ptr<const KernelSource> source_;
  std::map<std::string, std::shared_ptr<const KernelSource>> headers_;
  std::vector<std::shared_ptr<NotedBuild>> inputs_;
  std::string options_;
  std::string working_folder_;
  uint64_t built_ms_ = 0;  // Since 1970.
  bool is_unit_ = false;

  // Under the Lock.
  std::shared_ptr<const Rewritten> rewritten_;
  bool needs_driver_ = false;
};

}  // namespace clsan::kernels
