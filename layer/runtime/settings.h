#pragma once

#include <string>
#include <string_view>

#include "report/recording.h"
#include "runtime/options.h"

namespace clsan {

// This process's options. They are read at the first OpenCL call, so a process that makes none stays silent; a bad one
// is reported and left at its default.
struct Settings : Options {
  Settings();

  // Empty unless the process was started under the launcher.
  std::string run_folder;
  FilterRecord filter;
};

const Settings& CurrentSettings();

// Writes to standard error. A closed pipe does not end the program.
void Say(std::string_view text);
void Warn(std::string_view message);

}  // namespace clsan
