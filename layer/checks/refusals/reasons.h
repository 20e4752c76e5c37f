#pragma once

#include "core/check.h"

// Why the driver has refused a call, in the program's terms. They ask the driver, so they are not for under the Lock.
namespace clsan::refusals {

struct Reason {
  std::string text{};  // Empty if clsan cannot tell.
  const Object* culprit = nullptr;
  bool is_indivisible_range = false;
};

Reason ExplainCommand(const Command& command, cl_int error);
std::string ExplainArgument(const RefusedArgument& argument, cl_int error);

// The first error of its log. Empty if there is no log.
std::string FirstBuildError(const Program& program);

}  // namespace clsan::refusals
