#include "checked_run.h"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "child_process.h"
#include "options/launch_channel.h"
#include "support/files.h"
#include "support/installation.h"
#include "support/text.h"
#include "viewer.h"

namespace clsan {
namespace {

namespace fs = std::filesystem;

class RunFolder {
 public:
  RunFolder() {
    const char* chosen = std::getenv("TMPDIR");
    const std::string folder = fs::absolute(chosen && *chosen ? chosen : P_tmpdir);
    path_ = folder + "/clsan-XXXXXX";
    if (mkdtemp(path_.data())) return;
    TellNote(Cat("cannot write in ", Quoted(folder), ": ", LastSystemError(),
                 "; each process will report for itself, unless you set TMPDIR"));
    path_.clear();
  }
  RunFolder(const RunFolder&) = delete;
  RunFolder& operator=(const RunFolder&) = delete;
  ~RunFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  // Empty if it could not be made.
  const std::string& Path() const { return path_; }

 private:
  std::string path_;
};

// By a path that a list in the environment can hold: LD_PRELOAD has no way to quote.
std::string Installed(const char* relative_path, const RunFolder& run) {
  const fs::path path = InstallPrefix() / relative_path;
  if (!fs::exists(path))
    throw InputError(Cat("the installation is incomplete: ", Quoted(path.string()), " is missing"));
  if (path.string().find_first_of(" :") == std::string::npos) return path;
  if (run.Path().empty()) throw InputError(Cat("cannot load ", Quoted(path.string()), " without a temporary folder"));
  const fs::path link = fs::path(run.Path()) / path.filename();
  fs::create_symlink(path, link);
  return link;
}

std::string WithAppended(const char* variable, const std::string& entry, const char* separator = ":") {
  const char* present = std::getenv(variable);
  return present && *present ? Cat(present, separator, entry) : entry;
}

// A process cannot record every signal that it dies of.
void NoteSignal(const Ending& ending, const std::string& file, Recording& recording) {
  if (!WIFSIGNALED(ending.status) || recording.end ||
      recording.header.process.pid != static_cast<uint32_t>(ending.process))
    return;
  const std::string signal = SignalName(WTERMSIG(ending.status));
  if (recording.death && recording.death->signal == signal) return;
  recording.death = {signal};
  if (!recording.cut_off) std::ofstream(file, std::ios::app) << Serialize(*recording.death);
}

// As when `ctest -T memcheck` runs a test that starts with clsan itself.
void ShareWithOuterLauncher(const std::vector<std::string>& files) {
  const char* outer = std::getenv(kRunFolderVariable);
  const char* outer_options = std::getenv(kOptionsVariable);
  if (!outer || !outer_options) return;
  Options options;
  ParseOptions(outer_options, options);
  const fs::path folder = options.output.empty() ? outer : options.output;
  for (const fs::path file : files) {
    const fs::path shared = folder / Cat(BaseName(outer), "-", file.filename().string());
    std::error_code gone;
    file.parent_path() == folder ? fs::rename(file, shared, gone) : void(fs::copy_file(file, shared, gone));
  }
}

}  // namespace

RunResult RunChecked(const LaunchRequest& request) {
  Options options = request.options;
  if (!options.output.empty()) options.output = PrepareOutputFolder(options.output);
  LoadSuppressions(options.suppressions);
  // The program may change its working folder before it uses OpenCL.
  if (!options.suppressions.empty()) options.suppressions = fs::absolute(options.suppressions);
  for (std::string* path : {&options.kernel_cache, &options.rewriter}) {
    if (!path->empty()) *path = fs::absolute(*path);
  }
  const RunFolder run;
  const std::string library = Installed("lib/libclsan.so", run);

  // Both ways in: CUDA's loader ignores layers, and a loader that is linked into the program cannot be preloaded over.
  // The library's own word to AddressSanitizer is lost on a program that sets its default options.
  std::map<std::string, std::string> variables = {
      {"LD_PRELOAD", WithAppended("LD_PRELOAD", library)},
      {"OPENCL_LAYERS", WithAppended("OPENCL_LAYERS", library)},
      {"ASAN_OPTIONS", WithAppended("ASAN_OPTIONS", "verify_asan_link_order=0")},
      {kOptionsVariable, FormatOptions(options)},
      {kRunFolderVariable, run.Path()}};
  if (options.ChecksKernels()) {
    // Binaries that these cached in a run without clsan have no source to rewrite.
    variables.insert({{"PYOPENCL_NO_CACHE", "1"}, {"OPENCV_OPENCL_CACHE_ENABLE", "0"}});
  }
  if (options.pytest) {
    variables.insert({{"PYTHONPATH", WithAppended("PYTHONPATH", Installed("share/clsan/python", run))},
                      {"PYTEST_PLUGINS", WithAppended("PYTEST_PLUGINS", "pytest_clsan", ",")}});
  }
  if (options.attach != "both") variables.erase(options.attach == "layer" ? "LD_PRELOAD" : "OPENCL_LAYERS");
  const Ending ending = RunToEnd(request.command, variables);
  RunResult result{ending.status, {}};
  if (run.Path().empty()) return result;

  // Whatever has happened to the recordings, the program's own status stands.
  const auto unless_unreadable = [](auto read) {
    try {
      read();
    } catch (const InputError& error) {
      TellNote(error.what());
    }
  };
  unless_unreadable([&] {
    const std::vector<std::string> files =
        ListRecordings(options.output.empty() ? run.Path() : options.output, std::string(BaseName(run.Path())));
    result.intercepted_nothing = files.empty();
    for (const std::string& file : files)
      unless_unreadable([&] { NoteSignal(ending, file, result.recordings.emplace_back(LoadRecording(file))); });
    if (!options.output.empty() && ListRecordings(options.output).size() > files.size() && !result.recordings.empty() &&
        result.recordings[0].header.process.rank < 0 && options.fail_allocation == 0) {
      TellNote(options.output + " has recordings of other runs too, which clsan report will merge");
    }
    ShareWithOuterLauncher(files);
  });
  return result;
}

void TellNote(std::string_view note) { Tell(Cat("==clsan== NOTE: clsan: ", Printable(note), "\n")); }

void Tell(std::string_view text) {
  const auto on_broken_pipe = std::signal(SIGPIPE, SIG_IGN);
  WriteAll(STDERR_FILENO, text);
  std::signal(SIGPIPE, on_broken_pipe);
}

}  // namespace clsan
