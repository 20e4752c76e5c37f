#pragma once

#include "checks/kernels/protocol.h"
#include "survey.h"
#include "walk/sites.h"

namespace clsan::rewriter {

// Fills in the model, and each kernel's entry to it.
void ExportModel(const clang::ASTContext& ast, const Survey& survey, const WalkedFunctions& walked, Rewritten& result);

}  // namespace clsan::rewriter
