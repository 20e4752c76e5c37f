#pragma once

#include "checks/kernels/protocol.h"
#include "spirv/body.h"

namespace clsan::rewriter::spirv {

// The functions of checks.cl.
class Library {
 public:
  // To be linked last.
  static SpirvUnit Unit(bool has_detectors);

  Library(Module& module, size_t unit);

  // Without `__clsan_spirv_`.
  const Function& Find(const std::string& name) const { return module_.functions.at(ids_.at("__clsan_spirv_" + name)); }
  Id Call(Builder& build, const std::string& name, const std::vector<Id>& arguments) const;

  void SetLocalGranuleBits(int bits);
  void InlineAll();

 private:
  Module& module_;
  size_t unit_;
  std::map<std::string, Id> ids_;
};

}  // namespace clsan::rewriter::spirv
