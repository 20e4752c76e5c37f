#pragma once

#include "report/text_format.h"

// All of a report's findings as text. Those with one cause are given as one, and small leaks of objects that were made
// once are set apart.
namespace clsan {

// One line for each, in rank order.
std::string FormatTable(const Report& report, const TextStyle& style);

// In detail, unless that would be long.
std::string FormatFindings(const Report& report, const TextStyle& style);

// Those, and the closing.
std::string FormatText(const Report& report, const TextStyle& style);

}  // namespace clsan
