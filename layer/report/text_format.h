#pragma once

#include <string>
#include <string_view>

#include "report/report.h"
#include "report/stack_format.h"

namespace clsan {

// "==4711== ".
std::string Prefix(const Report& report);

// "2 buffers (200 bytes)".
std::string CountedWithBytes(uint64_t count, std::string_view noun, uint64_t bytes);

// "4 processes: rank 0 on node1, ...".
std::string FormatProcesses(const Report& report, const ReportedFinding& finding);

std::string FormatHeadline(const Report& report, const ReportedFinding& finding, const TextStyle& style);
std::string FormatFinding(const Report& report, const ReportedFinding& finding, const TextStyle& style,
                          std::string_view more_lines = "");

// "WHAT (COUNT): REASON. Remedy: REMEDY".
std::string FormatUnchecked(const Unchecked& skip);

// What it would have looked at.
std::string FormatCheckOff(const CheckOff& off);

// The line that says why fail_on_unchecked fails the run. Empty if `gap` is.
std::string FormatGap(const Report& report, const std::string& gap, const TextStyle& style);

// What follows the findings: what went unchecked, and the summary line.
std::string FormatClosing(const Report& report, const TextStyle& style);

// A suppression file that hides every finding of the report.
std::string FormatSuppressions(const Report& report);

// Of an incomplete process: "it died of SIGABRT".
std::string FormatEnding(const ReportedProcess& process);

}  // namespace clsan
