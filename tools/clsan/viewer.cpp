#include "viewer.h"

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <set>

#include "report/json_format.h"
#include "report/text_format.h"
#include "support/files.h"
#include "support/text.h"

namespace clsan {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> ExpandFolders(const std::vector<std::string>& paths) {
  std::vector<std::string> files;
  std::set<fs::path> seen;  // A file that is named twice, or with its folder, would double every count.
  for (const std::string& path : paths) {
    std::error_code ignored;
    const std::vector<std::string> found = fs::is_directory(path, ignored) ? ListRecordings(path) : std::vector{path};
    if (found.empty()) {
      throw InputError(Cat("no recordings (*", kRecordingExtension, ") in ", Quoted(path),
                           "; a process writes one only if it uses OpenCL"));
    }
    for (const std::string& file : found) {
      const fs::path real = fs::canonical(file, ignored);
      if (real.empty() || seen.insert(real).second) files.push_back(file);
    }
  }
  return files;
}

}  // namespace

std::vector<std::string> ListRecordings(const std::string& folder, const std::string& prefix) {
  std::error_code error;
  std::vector<std::string> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    const std::string name = entry.path().filename();
    if (name.starts_with(prefix) && name.ends_with(kRecordingExtension)) files.push_back(entry.path());
  }
  if (error) throw InputError(Cat("cannot read ", Quoted(folder), ": ", error.message()));
  std::sort(files.begin(), files.end());
  return files;
}

Recording LoadRecording(const std::string& file) {
  std::ifstream input(file, std::ios::binary);
  if (!input) throw InputError(Cat("cannot read ", Quoted(file), ": ", LastSystemError()));
  return ReadRecording(input, file);
}

int View(const ViewRequest& request) {
  std::vector<Recording> recordings;
  for (const std::string& file : ExpandFolders(request.paths)) recordings.push_back(LoadRecording(file));
  Symbolizer symbolizer;
  const Report report = BuildReport(recordings, symbolizer,
                                    {LoadSuppressions(request.options.suppressions),
                                     request.options.default_suppressions, request.options.min_leak_count});
  const std::string text = request.format == "json" ? FormatJson(report)
                           : request.format == "suppressions"
                               ? FormatSuppressions(report)
                               : FormatText(report, TextStyle::For(STDOUT_FILENO, request.options.color));
  if (!WriteAll(STDOUT_FILENO, text)) throw InputError(Cat("cannot write the report: ", LastSystemError()));
  return report.Count(Severity::kError) > 0 ? static_cast<int>(Options().error_exitcode) : 0;
}

}  // namespace clsan
