#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <variant>
#include <vector>

// A scenario is a small OpenCL program, followed by what clsan must say about it:
//
//   void LeakedBuffer(bool buggy) {
//     App app;
//     NextLineIs("created");
//     Owned buffer = app.Buffer(100);
//     if (buggy) buffer.Leak();
//   }
//   SCENARIO(LeakedBuffer).Finds("leak", "1 buffer").With("/bytes", 100);
//
// The buggy twin must give exactly the listed findings, in that order. The correct twin must give none, and must print
// the same to stdout as it does without clsan. A function without the parameter is a correct program with no twin.
// Each runs through the launcher, preloaded and as a layer. By hand: clsan_scenarios LeakedBuffer buggy
#define SCENARIO(function) \
  [[maybe_unused]] const Scenario& scenario_##function = ::clsan::test::AddScenario(#function, function)

namespace clsan::test {

inline constexpr int kSkippedStatus = 77;
inline constexpr const char* kSitePrefix = "site\t";

struct ExpectedField {
  std::string pointer;
  std::variant<int64_t, std::string> value;
};

struct ExpectedFinding {
  std::string kind;
  std::string message;
  std::vector<ExpectedField> fields{};
};

struct Scenario {
  // `message` is a part of the finding's headline.
  Scenario& Finds(const char* kind, const char* message);
  // A value in the last finding named, by JSON pointer.
  Scenario& With(const char* pointer, int64_t value);
  Scenario& With(const char* pointer, const std::string& value);
  // A value anywhere in the buggy twin's JSON report.
  Scenario& Records(const char* pointer, int64_t value);
  // On stderr. With twins these apply to the buggy one.
  Scenario& Prints(const char* text);
  Scenario& NeverPrints(const char* text);
  // A part of a reason in the report's `unchecked`.
  Scenario& LeavesUnchecked(const char* reason);
  // It makes the driver refuse calls on purpose, so invalid-call is left out of the findings of both twins.
  Scenario& IsRefused();
  // As in CLSAN_OPTIONS.
  Scenario& Options(const char* text);
  // Not run as a layer, which cannot see libc's functions.
  Scenario& NeedsPreload();
  // For a finding that only the recording has.
  Scenario& NeedsLauncher();
  // The buggy twin is ended by this signal.
  Scenario& DiesOf(int signal);
  // Expectations that several scenarios share.
  Scenario& Also(void (*expect)(Scenario&)) {
    expect(*this);
    return *this;
  }

  std::string name{};
  void (*twins)(bool buggy) = nullptr;
  void (*correct_only)() = nullptr;
  std::vector<ExpectedFinding> findings{};
  std::vector<ExpectedField> recorded{};
  std::vector<std::string> printed{};
  std::vector<std::string> never_printed{};
  std::vector<std::string> unchecked{};
  std::string options{};
  bool is_refused = false;
  bool needs_preload = false;
  bool needs_launcher = false;
  int fatal_signal = 0;
};

std::deque<Scenario>& AllScenarios();
Scenario& AddScenario(const char* name, void (*twins)(bool buggy));
Scenario& AddScenario(const char* name, void (*correct_only)());

// In the buggy twin, some finding must have a site with this role whose stack passes through the caller's next line.
void NextLineIs(const char* role, const char* file = __builtin_FILE(), int line = __builtin_LINE());

void SkipUnless(bool available, const char* feature);

// Ends the program with status 1 if the condition is false.
void Require(bool condition, const char* file = __builtin_FILE(), int line = __builtin_LINE());
[[noreturn]] void Fail(const char* file, int line, const std::string& what);

// From now on a failure only stops its thread. Khronos's loader fails every call once exit has run its destructor.
void ExpectFailures();

}  // namespace clsan::test
