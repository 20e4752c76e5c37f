#pragma once

#include <clang/Frontend/FrontendAction.h>
#include <map>
#include <set>
#include <string>
#include <vector>
#include "checks/kernels/protocol.h"

namespace clsan::rewriter {

// Where the source and the headers that came with it appear to Clang.
inline constexpr std::string_view kSourceFolder = "/<program>/";
inline constexpr std::string_view kSourceName = "<source>";

struct Diagnosis {
  std::string error;  // The first.

  unsigned error_offset = 0;              // In the main file.
  std::set<std::string> undefined_in_if;  // Names that an #if took for zero.
};

// Runs Clang on the request's source, headers and files, with `arguments` as cc1 takes them.
void RunClang(clang::FrontendAction& action, std::vector<std::string> arguments, const RewriteRequest& request,
              Diagnosis& diagnosis);

// The macros on which the next function depends.
std::vector<std::string> LanguageMacros();
// What makes Clang read the language as the driver does.
std::vector<std::string> LanguageArguments(const RewriteRequest& request);

}  // namespace clsan::rewriter
