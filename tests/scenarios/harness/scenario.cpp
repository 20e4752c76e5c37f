#include "scenarios/harness/scenario.h"

#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>

namespace clsan::test {
namespace {

std::atomic<bool> failures_expected = false;

}  // namespace

Scenario& Scenario::Finds(const char* kind, const char* message) {
  findings.push_back({kind, message});
  return *this;
}

Scenario& Scenario::With(const char* pointer, int64_t value) {
  findings.back().fields.push_back({pointer, value});
  return *this;
}

Scenario& Scenario::With(const char* pointer, const std::string& value) {
  findings.back().fields.push_back({pointer, value});
  return *this;
}

Scenario& Scenario::Records(const char* pointer, int64_t value) {
  recorded.push_back({pointer, value});
  return *this;
}

Scenario& Scenario::Prints(const char* text) {
  printed.emplace_back(text);
  return *this;
}

Scenario& Scenario::NeverPrints(const char* text) {
  never_printed.emplace_back(text);
  return *this;
}

Scenario& Scenario::LeavesUnchecked(const char* reason) {
  unchecked.emplace_back(reason);
  return *this;
}

Scenario& Scenario::Options(const char* text) {
  options = text;
  return *this;
}

Scenario& Scenario::IsRefused() {
  is_refused = true;
  return *this;
}

Scenario& Scenario::NeedsPreload() {
  needs_preload = true;
  return *this;
}

Scenario& Scenario::NeedsLauncher() {
  needs_launcher = true;
  return *this;
}

Scenario& Scenario::DiesOf(int signal) {
  fatal_signal = signal;
  return *this;
}

std::deque<Scenario>& AllScenarios() {
  static std::deque<Scenario> scenarios;
  return scenarios;
}

Scenario& AddScenario(const char* name, void (*twins)(bool buggy)) {
  return AllScenarios().emplace_back(Scenario{.name = name, .twins = twins});
}

Scenario& AddScenario(const char* name, void (*correct_only)()) {
  return AllScenarios().emplace_back(Scenario{.name = name, .correct_only = correct_only});
}

void NextLineIs(const char* role, const char* file, int line) {
  std::printf("%s%s\t%s:%d\n", kSitePrefix, role, file, line + 1);
  std::fflush(stdout);  // The scenario may be about to die.
}

void SkipUnless(bool available, const char* feature) {
  if (available) return;
  std::fprintf(stderr, "the driver lacks %s\n", feature);
  std::_Exit(kSkippedStatus);
}

void Require(bool condition, const char* file, int line) {
  if (!condition) Fail(file, line, "the scenario's requirement does not hold");
}

void Fail(const char* file, int line, const std::string& what) {
  while (failures_expected) pause();
  std::fprintf(stderr, "%s:%d: %s\n", file, line, what.c_str());
  std::_Exit(1);
}

void ExpectFailures() { failures_expected = true; }

}  // namespace clsan::test
