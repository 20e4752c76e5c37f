#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "report/finding.h"

namespace clsan {

inline constexpr size_t kMostSuppressionFileBytes = 1 << 20;

struct Suppression {
  std::string kind{};  // A finding kind, "*" for all, or kLeakOnce.
  std::string pattern{};
  // One of clsan's defaults. It matches only the library that made the call, so it hides nothing in the user's code.
  bool builtin = false;

  std::string Text() const { return kind + ':' + pattern; }
  bool Matches(const Finding& finding, const std::vector<Stack>& stacks) const;
  bool operator==(const Suppression&) const = default;
};

// A leak of a single object in a process.
inline constexpr const char* kLeakOnce = "leak-once";

// LeakSanitizer's format. Throws InputError, naming the input as `name`.
std::vector<Suppression> ParseSuppressions(std::string_view text, const std::string& name);
std::vector<Suppression> LoadSuppressions(const std::string& path);

std::vector<Suppression> DefaultSuppressions();

// A substring match, where * stands for anything, and ^ and $ for the ends.
bool MatchesPattern(std::string_view pattern, std::string_view text);
// By its symbol, or by the name that the report gives it.
bool MatchesKernel(std::string_view pattern, const std::string& symbol);

// A rule for this finding and little else.
Suppression SuggestSuppression(const Finding& finding, const std::vector<Stack>& stacks);

}  // namespace clsan
