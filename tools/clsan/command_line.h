#pragma once

#include <sys/types.h>

#include <string>
#include <variant>
#include <vector>

#include "options/options.h"
#include "selection.h"

namespace clsan {

struct LaunchRequest {
  Options options;
  std::vector<std::string> command;
};

struct ViewRequest {
  std::vector<std::string> paths;
  std::string format = "text";
  std::vector<std::string> baseline;
  std::string source_root;
  bool all_frames = false;
  Selection selection;
  Options options;
};

struct WatchRequest {
  pid_t process = 0;  // Or else:
  std::string folder;
  double interval = 1;  // In seconds.
  uint64_t count = 0;
  size_t top = 10;
  Options options;
};

struct SnapshotRequest {
  pid_t process = 0;
  std::string output = ".";
};

struct DoctorRequest {
  // For a child: the platform and device on which to plant the faults, or to run the transparency test numbered third.
  std::vector<size_t> probe;
};

// For --help and --version.
struct PrintRequest {
  std::string text;
};

using Request = std::variant<LaunchRequest, ViewRequest, WatchRequest, SnapshotRequest, DoctorRequest, PrintRequest>;

// Flags take precedence over CLSAN_OPTIONS. Throws InputError.
Request ParseCommandLine(std::vector<std::string> arguments);

}  // namespace clsan
