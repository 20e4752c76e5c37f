#pragma once

#include <string>
#include <string_view>

#include "options/options.h"
#include "report/recording.h"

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

// A closed pipe, or a limit on the size of files, does not end the program. Leaves the cause in errno.
bool WriteWithoutSignals(int descriptor, std::string_view text);
}  // namespace clsan
