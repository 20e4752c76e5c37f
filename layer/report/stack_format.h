#pragma once

#include "report/text_style.h"

namespace clsan {

// A line for each frame, or for each run of folded ones.
std::string FormatStack(const Stack& stack, size_t depth, const TextStyle& style);

// Without a line end: the call, and the frame of the user's own code.
std::string FormatSite(const Stack& stack, const TextStyle& style);

// That, and the user's code that called it. In a list of sites, many may lie in one helper.
std::string FormatSiteAndCaller(const Stack& stack, const TextStyle& style);

}  // namespace clsan
