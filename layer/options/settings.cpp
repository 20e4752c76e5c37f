#include "options/settings.h"

#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "options/launch_channel.h"
#include "recorder/standard_error.h"
#include "support/files.h"
#include "support/immortal.h"
#include "support/text.h"

namespace clsan {
namespace {

// Empty in a setuid program, whose caller must not choose where it writes.
std::string Variable(const char* name) {
  const char* value = secure_getenv(name);
  return value ? value : "";
}

}  // namespace

Settings::Settings() : run_folder(Variable(kRunFolderVariable)) {
  for (const std::string& problem : ParseOptions(Variable(kOptionsVariable), *this)) Warn(problem);
  try {
    if (!output.empty()) output = PrepareOutputFolder(output);
  } catch (const InputError& error) {
    Warn(error.what());
    output.clear();
  }
  filter.min_leak_count = min_leak_count;
  filter.warn_made_once = warn_made_once;
  try {
    filter.suppressions = LoadSuppressions(suppressions);
  } catch (const InputError& error) {
    Warn(Cat(error.what(), "; nothing from this file is suppressed"));
  }
  if (default_suppressions) {
    for (Suppression& rule : DefaultSuppressions()) filter.suppressions.push_back(std::move(rule));
  }
}

const Settings& CurrentSettings() { return Immortal<Settings>(); }

bool WriteWithoutSignals(int descriptor, std::string_view text) {
  sigset_t fatal;
  sigset_t previous;
  sigemptyset(&fatal);
  sigaddset(&fatal, SIGPIPE);
  sigaddset(&fatal, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &fatal, &previous);
  const bool written = WriteAll(descriptor, text);
  const int error = errno;
  const timespec at_once{};
  if (!written && (error == EPIPE || error == EFBIG)) sigtimedwait(&fatal, nullptr, &at_once);
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  errno = error;
  return written;
}

}  // namespace clsan
