#include "viewer.h"

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <set>

#include "baseline.h"
#include "html_format.h"
#include "json_format.h"
#include "junit_format.h"
#include "report/listing.h"
#include "sarif_format.h"
#include "snapshot_comparison.h"
#include "source_lines.h"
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
                           "; sub-folders are not searched, and a process writes one only if it uses OpenCL"));
    }
    for (const std::string& file : found) {
      const fs::path real = fs::canonical(file, ignored);
      if (real.empty() || seen.insert(real).second) files.push_back(file);
    }
  }
  return files;
}

bool EndsInItsHeader(const std::string& file) {
  std::ifstream input(file, std::ios::binary);
  std::array<char, 4096> line{};
  return file.ends_with(kRecordingExtension) && input && input.getline(line.data(), line.size()).eof();
}

std::vector<Recording> LoadAll(const std::vector<std::string>& paths) {
  std::vector<Recording> recordings;
  const std::vector<std::string> files = ExpandFolders(paths);
  for (const std::string& file : files) {
    // One rank on a full disk must not cost the report of the others.
    if (files.size() > 1 && EndsInItsHeader(file)) {
      Recording& lost = recordings.emplace_back();
      lost.header.process = {.command = file, .started_ms = UINT64_MAX};
      lost.cut_off = true;
    } else {
      recordings.push_back(LoadRecording(file));
    }
  }
  KeepOnePictureOfEachProcess(recordings);
  return recordings;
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

std::string Render(const ViewRequest& request, const std::vector<Recording>& recordings, const Report& report) {
  if (request.format == "json") return FormatJson(report);
  if (request.format == "html") return FormatHtml(report, BuildLiveChart(recordings, report));
  if (request.format == "sarif")
    return FormatSarif(report, fs::weakly_canonical(fs::current_path() / request.source_root));
  if (request.format == "junit") return FormatJunit(report);
  if (request.format == "suppressions") return FormatSuppressions(report);
  SourceLines sources(report);
  TextStyle style = TextStyle::For(STDOUT_FILENO, request.options);
  style.folds = request.all_frames ? Folding::kNothing : Folding::kAllLibraries;
  style.is_full = style.is_full || request.all_frames;
  style.source_line = [&](const Frame& frame) { return sources.Line(frame); };
  return FormatTable(report, style) + FormatText(report, style);
}

int View(const ViewRequest& request) {
  const Options& options = request.options;
  const ViewFilter filter{LoadSuppressions(options.suppressions), options.default_suppressions, options.min_leak_count,
                          request.format == "html", options.warn_made_once};
  Symbolizer symbolizer;
  const auto report_on = [&](const std::vector<Recording>& recordings) {
    Report report = BuildReport(recordings, symbolizer, filter);
    request.selection.ApplyTo(report);
    return report;
  };
  std::vector<Recording> recordings = LoadAll(request.paths);
  std::vector<Recording> baseline = LoadAll(request.baseline);
  if (!CompareSnapshots(recordings, baseline))
    WriteAll(STDERR_FILENO,
             "clsan: the baseline has no earlier snapshot of the same process, so only findings are compared\n");
  Report report = report_on(recordings);
  if (!request.baseline.empty()) CompareWithBaseline(report, report_on(baseline));
  request.selection.ApplyToCompared(report);
  if (!WriteAll(STDOUT_FILENO, Render(request, recordings, report)))
    throw InputError(Cat("cannot write the report: ", LastSystemError()));
  const std::string gap = options.fail_on_unchecked ? report.Gap() : "";
  WriteAll(STDERR_FILENO, FormatGap(report, gap, TextStyle::For(STDERR_FILENO, options)));
  return report.Fails() || !gap.empty() ? static_cast<int>(Options().error_exitcode) : 0;
}

}  // namespace clsan
