#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "scenarios/harness/scenario.h"

int main(int argc, char** argv) {
  using namespace clsan::test;
  const std::string_view twin = argc > 2 ? argv[2] : "";
  for (const Scenario& scenario : AllScenarios()) {
    if (argc < 3 || scenario.name != argv[1]) continue;
    if (scenario.twins && (twin == "buggy" || twin == "correct")) {
      scenario.twins(twin == "buggy");
    } else if (twin == "correct") {
      scenario.correct_only();
    } else {
      break;
    }
    return argc > 3 ? std::atoi(argv[3]) : 0;
  }
  std::fprintf(stderr, "Usage: %s SCENARIO buggy|correct [EXIT_STATUS]\n\nScenarios:\n", argv[0]);
  for (const Scenario& scenario : AllScenarios()) std::fprintf(stderr, "  %s\n", scenario.name.c_str());
  return 2;
}
