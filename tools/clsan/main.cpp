#include <unistd.h>

#include "command_line.h"
#include "doctor.h"
#include "launcher.h"
#include "snapshot.h"
#include "support/files.h"
#include "support/text.h"
#include "viewer.h"
#include "watch.h"

int main(int argc, char** argv) {
  using namespace clsan;
  constexpr int kBadInput = 2;
  try {
    const Request request = ParseCommandLine({argv + 1, argv + argc});
    if (const auto* launch = std::get_if<LaunchRequest>(&request)) return Launch(*launch);
    if (const auto* view = std::get_if<ViewRequest>(&request)) return View(*view);
    if (const auto* watch = std::get_if<WatchRequest>(&request)) return Watch(*watch);
    if (const auto* snapshot = std::get_if<SnapshotRequest>(&request)) return TakeSnapshots(*snapshot);
    if (const auto* doctor = std::get_if<DoctorRequest>(&request)) return Doctor(*doctor);
    return WriteAll(STDOUT_FILENO, std::get<PrintRequest>(request).text) ? 0 : kBadInput;
  } catch (const std::exception& error) {
    WriteAll(STDERR_FILENO, Cat("clsan: ", Printable(error.what()), "\n"));
    const auto* not_started = dynamic_cast<const StartError*>(&error);
    return not_started ? not_started->Status() : kBadInput;
  }
}
