#include "memcheck_format.h"

#include <cctype>

#include "report/text_format.h"
#include "support/text.h"

namespace clsan {

std::string FormatMemcheckLog(const Report& report) {
  std::string text;
  for (const ReportedFinding& finding : report.findings) {
    std::string kind(Info(finding.kind).name);
    kind[0] = static_cast<char>(std::toupper(kind[0]));
    // CTest counts a capitalized phrase after this mark, and passes unmarked lines on.
    if (finding.Level() == Severity::kError) text += Cat("========= ", kind, "\n");
    text += FormatFinding(report, finding, {});
  }
  return text + FormatClosing(report, {});
}

}  // namespace clsan
