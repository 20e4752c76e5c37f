#pragma once

#include <string>

#include "checks/kernels/protocol.h"

namespace clsan::kernels {

// Finds the rewriter and the cache, before the program can change its working folder.
void FindRewriter();

// Why it cannot be run, or nothing.
std::string MissingRewriter();

// Empty if there is none.
const std::string& CacheFolder();

// Another build of it may give other answers.
std::string DescribeRewriter();

// Whatever goes wrong comes back as a refusal.
Rewritten RunRewriter(const RewriteRequest& request);

}  // namespace clsan::kernels
