#include "recorder/recording_file.h"

#include <fcntl.h>
#include <sys/random.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <utility>

#include "options/settings.h"
#include "recorder/standard_error.h"
#include "support/clock.h"
#include "support/files.h"
#include "support/text.h"

namespace clsan {

namespace {

int64_t Rank() {
  for (const char* variable :
       {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "MV2_COMM_WORLD_RANK", "SLURM_PROCID"}) {
    if (const char* value = std::getenv(variable)) return std::strtoll(value, nullptr, 10);
  }
  return -1;
}

}  // namespace

Process ThisProcess() {
  utsname system{};
  uname(&system);
  std::array<char, 1024> arguments{};
  std::string program;
  if (const int file = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC); file >= 0) {
    const ssize_t length = read(file, arguments.data(), arguments.size() - 1);
    program = arguments.data();
    std::replace(arguments.begin(), arguments.begin() + std::max<ssize_t>(length - 1, 0), '\0', ' ');
    close(file);
  }
  return {system.nodename, static_cast<uint32_t>(getpid()), arguments.data(), WallClockMs(), Rank(), program};
}

RecordingFile::RecordingFile(const Process& process) {
  const Settings& settings = CurrentSettings();
  const std::string& folder = settings.output.empty() ? settings.run_folder : settings.output;
  if (folder.empty() || (settings.output.empty() && access(folder.c_str(), F_OK) != 0)) return;
  std::string host = process.host;
  std::replace_if(
      host.begin(), host.end(), [](unsigned char c) { return !std::isalnum(c); }, '_');
  // Containers share host names and process ids.
  uint64_t unique = process.started_ms;
  std::ignore = getrandom(&unique, sizeof unique, GRND_NONBLOCK);
  const std::string run = settings.run_folder.empty() ? "" : Cat(BaseName(settings.run_folder), "-");
  path_ = Cat(folder, "/", run, host, "-", process.pid, "-", Hex(unique).substr(2), kRecordingExtension);
}

void RecordingFile::AppendLater(const Record& record) {
  constexpr size_t kMostUnwritten = 256 << 10;
  if (Writing()) unwritten_.size() < kMostUnwritten ? void(unwritten_ += Serialize(record)) : Append(record);
}

void RecordingFile::Append(const Record& record) {
  if (!Writing()) return;
  const std::string text = std::exchange(unwritten_, {}) + Serialize(record);
  // No descriptor is kept: a program that closes them all would get our records in a file of its own.
  const int file = open(path_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC | (created_ ? 0 : O_CREAT | O_EXCL), 0666);
  created_ = true;
  if (file < 0 || !WriteWithoutSignals(file, text)) {
    // A process that outlives the launcher loses its folder, and prints its own report.
    if (errno != ENOENT || !CurrentSettings().output.empty())
      Warn(Cat("the recording stops here: cannot write ", Quoted(path_), ": ", LastSystemError(),
               "; this process will print its own report, and any made from the recording is incomplete"));
    path_.clear();
  }
  if (file >= 0) close(file);
}

}  // namespace clsan
