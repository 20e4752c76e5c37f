#include "report/suppressions.h"
#include <cstdlib>
#include "support/files.h"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  using namespace clsan;
  const std::string text(data, size);
  try {
    for (const Suppression& rule : ParseSuppressions(text, "input")) {
      MatchesPattern(rule.pattern, text);
      if (ParseSuppressions(rule.Text(), "input") != std::vector{rule}) std::abort();
    }
  } catch (const InputError&) {
    // A refusal is the right answer to most inputs.
  }
  return 0;
}
