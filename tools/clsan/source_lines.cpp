#include "source_lines.h"

#include "report/json.h"

namespace clsan {
namespace {

constexpr size_t kLargestFile = 16 << 20;
constexpr size_t kLongestLine = 160;

std::vector<std::string> ReadLines(const std::string& path) {
  try {
    const std::string text = ReadFile(path, kLargestFile);
    std::vector<std::string> lines(1);
    for (const char letter : WithoutByteOrderMark(text))
      letter == '\n' ? void(lines.emplace_back()) : lines.back().push_back(letter);
    return lines;
  } catch (const InputError&) {
    return {};
  }
}

}  // namespace

SourceLines::SourceLines(const Report& report) {
  for (const ReportedProcess& process : report.processes)
    run_started_ms_ = std::min(run_started_ms_, process.process.started_ms);
}

std::string SourceLines::Line(const Frame& frame) {
  const auto [entry, is_new] = files_.try_emplace({frame.module, frame.file});
  if (is_new) {
    const std::optional<uint64_t> written = ModifiedMs(frame.file);
    const std::optional<uint64_t> built = frame.module == kPythonModule ? written : ModifiedMs(frame.module);
    if (written && built && *written <= *built && *built <= run_started_ms_) entry->second = ReadLines(frame.file);
  }
  if (frame.line == 0 || frame.line > entry->second.size()) return "";
  std::string line(Trim(entry->second[frame.line - 1]).substr(0, kLongestLine));
  std::replace(line.begin(), line.end(), '\t', ' ');
  return Json::parse(Dump(line)).get<std::string>();  // As valid UTF-8.
}

}  // namespace clsan
