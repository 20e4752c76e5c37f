#include "junit_format.h"

#include <absl/algorithm/container.h>
#include <unordered_map>

#include "report/text_format.h"
#include "support/text.h"

namespace clsan {
namespace {

// For text that is already valid UTF-8 and has no control character but line ends.
std::string Xml(std::string_view text) {
  std::string escaped;
  for (; !text.empty(); text.remove_prefix(1)) {
    if (text.starts_with("\xEF\xBF\xBE") || text.starts_with("\xEF\xBF\xBF")) {  // Not characters to XML.
      escaped += "\uFFFD";
      text.remove_prefix(2);
    } else if (std::string_view("<>&\"").find(text[0]) != std::string_view::npos) {
      escaped += Cat("&#", static_cast<int>(text[0]), ";");
    } else {
      escaped += text[0];
    }
  }
  return escaped;
}

struct Case {
  std::string class_name;
  std::string name;
  std::vector<const ReportedFinding*> findings{};
  std::optional<uint64_t> ms{};
  bool has_ended = true;
};

// pytest's "file.py::Class::name[id]", or GoogleTest's "Suite.Name/0 [value]".
Case CaseOfTest(const std::string& label) {
  const std::string_view head = std::string_view(label).substr(0, label.find('['));
  if (const size_t at = head.rfind("::"); at != std::string_view::npos)
    return {label.substr(0, at), label.substr(at + 2)};
  if (const size_t at = head.find('.'); at != std::string_view::npos)
    return {label.substr(0, at), label.substr(at + 1)};
  return {"clsan", label};
}

Case CaseOfFinding(const Report& report, const ReportedFinding& finding) {
  const Stack& stack = report.MainStack(finding);
  const Frame* frame = stack.UserFrame();
  return {Cat("clsan.", Info(finding.kind).name),
          Cat(stack.call, frame && !frame->function.empty() ? " in " + frame->function : "", " [", finding.fingerprint,
              "]"),
          {&finding}};
}

std::vector<Case> ListCases(const Report& report) {
  std::vector<Case> cases;
  std::unordered_map<std::string, size_t> places;
  for (const ReportedTest& test : report.tests) {
    const auto [place, is_new] = places.try_emplace(test.label, cases.size());
    Case& one = is_new ? cases.emplace_back(CaseOfTest(test.label)) : cases[place->second];
    one.ms = one.ms.value_or(0) + test.ms;
    one.has_ended = one.has_ended && test.ended;
  }
  for (const ReportedFinding& finding : report.findings) {
    const auto test = places.find(finding.label);
    test == places.end() ? cases.push_back(CaseOfFinding(report, finding))
                         : cases[test->second].findings.push_back(&finding);
  }
  return cases;
}

}  // namespace

std::string FormatJunit(const Report& report) {
  const TextStyle style = TextStyle::For(-1, {});
  const std::vector<Case> cases = ListCases(report);
  std::string xml;
  size_t failures = 0;
  size_t errors = report.Complete() ? 0 : 1;
  for (const Case& one : cases) {
    std::string text;
    for (const ReportedFinding* finding : one.findings) text += Xml(FormatFinding(report, *finding, style));
    const auto failure = absl::c_find_if(one.findings, [](const ReportedFinding* finding) { return finding->Fails(); });
    xml += Cat("    <testcase classname=\"", Xml(Printable(one.class_name)), "\" name=\"", Xml(Printable(one.name)),
               "\"", one.ms ? Cat(" time=\"", *one.ms / 1000, ".", Cat(1000 + *one.ms % 1000).substr(1), "\"") : "",
               ">\n      ");
    if (failure != one.findings.end()) {
      ++failures;
      xml += Cat("<failure type=\"", Info((*failure)->kind).name, "\" message=\"", Xml(Printable(Headline(**failure))),
                 "\">", text, "</failure>");
    } else {
      errors += one.has_ended ? 0 : 1;
      xml += Cat(one.has_ended ? "" : "<error type=\"incomplete\" message=\"the process ended in this test\"/>",
                 "<system-out>", text, "</system-out>");
    }
    xml += "\n    </testcase>\n";
  }
  // Some servers take a suite with no case for a broken one.
  xml += Cat("    <testcase classname=\"clsan\" name=\"summary\">\n      ",
             report.Complete() ? "" : "<error type=\"incomplete\" message=\"a process did not reach its exit\"/>",
             "<system-out>", Xml(FormatClosing(report, style)), "</system-out>\n    </testcase>\n");
  return Cat("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  <testsuite name=\"clsan\" tests=\"",
             cases.size() + 1, "\" failures=\"", failures, "\" errors=\"", errors, "\">\n", xml,
             "  </testsuite>\n</testsuites>\n");
}

}  // namespace clsan
