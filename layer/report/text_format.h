#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "report/report.h"

namespace clsan {

// Which runs of frames are given in one line. With any, long names are shortened too.
enum class Folding { kNothing, kSyclRuntime, kAllLibraries };

struct TextStyle {
  bool color = false;
  std::string base_folder{};  // Source paths under it are shown relative to it.

  Folding folds = Folding::kSyclRuntime;
  std::function<std::string(const Frame&)> source_line{};  // Empty where it is not known.

  // For text bound for `descriptor`. `color` is "always", "never" or "auto".
  static TextStyle For(int descriptor, std::string_view color);
};

// "4 processes: rank 0 on node1, ...".
std::string FormatProcesses(const Report& report, const ReportedFinding& finding);

// One line for each finding, in rank order.
std::string FormatTable(const Report& report, const TextStyle& style);

// One line: the call, and the frame of the user's own code.
std::string FormatSite(const Stack& stack, const TextStyle& style);

std::string FormatHeadline(const Report& report, const ReportedFinding& finding, const TextStyle& style);
std::string FormatFinding(const Report& report, const ReportedFinding& finding, const TextStyle& style);

// "WHAT (COUNT): REASON. Remedy: REMEDY".
std::string FormatUnchecked(const Unchecked& skip);

// The line that says why fail_on_unchecked fails the run. Empty if `gap` is.
std::string FormatGap(const Report& report, const std::string& gap, const TextStyle& style);

// What follows the findings: what went unchecked, and the summary line.
std::string FormatClosing(const Report& report, const TextStyle& style);

// A suppression file that hides every finding of the report.
std::string FormatSuppressions(const Report& report);

std::string FormatText(const Report& report, const TextStyle& style);

// Of an incomplete process: "it died of SIGABRT".
std::string FormatEnding(const ReportedProcess& process);

}  // namespace clsan
