#pragma once

#include <string>
#include <variant>
#include <vector>

#include "runtime/options.h"

namespace clsan {

struct LaunchRequest {
  Options options;
  std::vector<std::string> command;
};

struct ViewRequest {
  std::vector<std::string> paths;
  std::string format = "text";
  Options options;
};

// For --help and --version.
struct PrintRequest {
  std::string text;
};

using Request = std::variant<LaunchRequest, ViewRequest, PrintRequest>;

// Flags take precedence over CLSAN_OPTIONS. Throws InputError.
Request ParseCommandLine(std::vector<std::string> arguments);

}  // namespace clsan
