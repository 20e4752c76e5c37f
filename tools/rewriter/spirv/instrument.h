#pragma once

#include "spirv/library.h"
#include "spirv/survey.h"

namespace clsan::rewriter::spirv {

// Turns a kernel into the checked copy that the request asks for.
void Instrument(Survey& survey, const Library& library, const RewriteRequest& request, uint32_t first_id);

}  // namespace clsan::rewriter::spirv
