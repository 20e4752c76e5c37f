#include <cstdlib>
#include <sstream>
#include "baseline.h"
#include "support/files.h"
#include "viewer.h"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  using namespace clsan;
  const std::string text(data, size);
  try {
    std::istringstream input(text);
    const std::vector<Recording> recordings = {ReadRecording(input, "input")};
    static Symbolizer symbolizer;
    Report report = BuildReport(recordings, symbolizer, {.with_sites = true});
    if (size % 2 == 0) CompareWithBaseline(report, Report(report));
    ViewRequest request;
    for (const char* format : {"text", "json", "html", "sarif", "junit", "suppressions"}) {
      request.format = format;
      Render(request, recordings, report);
    }
  } catch (const InputError&) {
    // A refusal is the right answer to most inputs.
  }
  return 0;
}
