#pragma once

#include "checks/kernels/protocol.h"
#include "spirv/module.h"

namespace clsan::rewriter::spirv {

// From places in a module to those in a report.
class Places {
 public:
  explicit Places(const Module& module) : module_(module) {}

  // What happens inside a library's header is given at the user's own line that led there.
  AccessSite SiteAt(PlaceId place, const std::string& kernel);

  // The lines around those sites.
  std::vector<SourcePassage> PassagesAround(const std::vector<AccessSite>& sites) const;

 private:
  // Empty if the file is not here.
  std::string TextOf(const std::string& file, uint32_t line);

  const Module& module_;
  std::map<std::string, std::vector<std::string>> files_;
};

}  // namespace clsan::rewriter::spirv
