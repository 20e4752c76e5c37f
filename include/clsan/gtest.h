// Include this in one file of a GoogleTest program, or in several. Under clsan, each finding then names its test, and a
// test fails for its errors and for what it leaks. Without clsan it does nothing.
#ifndef CLSAN_GTEST_H
#define CLSAN_GTEST_H

#include <gtest/gtest.h>

#include <string>

#include "clsan.h"

namespace clsan {

class GoogleTestListener : public testing::EmptyTestEventListener {
 public:
  // Only the first call counts.
  static bool Install() {
    static const bool installed = [] {
      testing::UnitTest::GetInstance()->listeners().Append(new GoogleTestListener());
      return true;
    }();
    return installed;
  }

  // What SetUpTestSuite makes is the suite's.
  void OnTestSuiteStart(const testing::TestSuite& suite) override {
    clsan_begin_span((std::string("the set-up or tear-down of ") + suite.name()).c_str(), 0);
  }

  void OnTestSuiteEnd(const testing::TestSuite& /*suite*/) override {
    if (clsan_end_span() > 0) ADD_FAILURE_AT("clsan", -1) << clsan_span_report();
  }

  void OnTestStart(const testing::TestInfo& test) override {
    const std::string label = std::string(test.test_suite_name()) + '.' + test.name() + Parameter(test.type_param()) +
                              Parameter(test.value_param());
    clsan_begin_span(label.c_str(), CLSAN_SPAN_IS_TEST | CLSAN_SPAN_RELEASES_ALL);
  }

  // The fixture has been destroyed, and the result is yet to be printed.
  void OnTestEnd(const testing::TestInfo& test) override {
    if (clsan_end_span() > 0) ADD_FAILURE_AT(test.file(), test.line()) << clsan_span_report();
  }

 private:
  // Without addresses and raw bytes, which differ from run to run and would make every finding new to a baseline.
  static std::string Parameter(const char* printed) {
    std::string text = printed ? printed : "";
    if (text.empty() || text.find("-byte object <") != std::string::npos) return "";
    for (size_t at = text.find("0x"); at != std::string::npos; at = text.find("0x", at + 2)) {
      const size_t end = (text + ' ').find_first_not_of("0123456789abcdef", at + 2);
      if (end - at > 6) text.replace(at + 2, end - at - 2, "...");
    }
    return " [" + text + ']';
  }
};

static const bool listener_is_installed = GoogleTestListener::Install();

}  // namespace clsan

#endif  // CLSAN_GTEST_H
