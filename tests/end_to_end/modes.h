#pragma once

#include <cstdlib>
#include <stdexcept>
#include <string>
#include <tuple>
#include <vector>

#include "support/subprocess.h"
#include "support/test_files.h"

namespace clsan::test {

inline constexpr int kErrorStatus = 23;
inline constexpr int kBadInputStatus = 2;

// The ways to put a program under clsan. CLSAN_TEST_MODES=launcher,preload suits a loader that has no layers.
inline std::vector<std::string> Modes() {
  const char* chosen = std::getenv("CLSAN_TEST_MODES");
  std::vector<std::string> modes;
  for (const char* mode : {"launcher", "preload", "layer"}) {
    if (!chosen || std::string(chosen).find(mode) != std::string::npos) modes.emplace_back(mode);
  }
  if (modes.empty()) throw std::runtime_error("CLSAN_TEST_MODES names none of launcher, preload and layer");
  return modes;
}

inline bool LoaderHasLayers() { return Modes().back() == "layer"; }

inline std::pair<Command, Environment> InMode(const std::string& mode, Command command, const std::string& options) {
  Environment environment = {{"CLSAN_OPTIONS", options}};
  if (mode == "launcher") {
    command.insert(command.begin(), ClsanPath());
  } else {
    environment[mode == "preload" ? "LD_PRELOAD" : "OPENCL_LAYERS"] = LibraryPath();
  }
  return {command, environment};
}

inline Outcome ExecuteIn(const std::string& mode, const Command& command, const std::string& options = "") {
  return std::apply(Execute, InMode(mode, command, options));
}

inline Command Buggy(const std::string& scenario) { return {ScenariosPath(), scenario, "buggy"}; }
inline Command Correct(const std::string& scenario) { return {ScenariosPath(), scenario, "correct"}; }

inline Command operator+(Command command, const Command& more) {
  command.insert(command.end(), more.begin(), more.end());
  return command;
}

}  // namespace clsan::test
