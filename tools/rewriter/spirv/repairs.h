#pragma once

#include "spirv/library.h"
#include "spirv/survey.h"

namespace clsan::rewriter::spirv {

// Changes that no check needs for itself, but without which a driver or the validator would get the copy wrong.
void Repair(const Survey& survey, const Library& library, const RewriteRequest& request);

}  // namespace clsan::rewriter::spirv
