#include "options/options.h"
#include <cstdlib>
#include "support/files.h"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  using namespace clsan;
  const std::string text(data, size);
  try {
    Options options;
    ParseOptions(text, options);
    Options again;
    if (!ParseOptions(FormatOptions(options), again).empty() || FormatOptions(again) != FormatOptions(options))
      std::abort();
  } catch (const InputError&) {
    // A refusal is the right answer to most inputs.
  }
  return 0;
}
