#pragma once

#include "core/check.h"

namespace clsan::kernels {

// Gives each kernel its Surveyor. This is all that is done without kernel checks: a build is only noted, and no file is
// read, until a check asks.
class Surveys : public Check {
 public:
  void Created(Lock& lock, Object& object) override;
  void Died(Lock& lock, Object& object) override;
  void Building(Call& call, Program& program, const Build& build) override;
  void BuildRefused(Call& call, Program& program) override;
  bool IsRoutine(const Plan& /*plan*/) const override { return true; }
};

}  // namespace clsan::kernels
