#pragma once

#include "report/text_style.h"

namespace clsan {

// A line for each frame, or for each run of folded ones.
std::string FormatStack(const Stack& stack, size_t depth, const TextStyle& style);

// Without a line end: the call, and the frame of the user's own code.
std::string FormatSite(const Stack& stack, const TextStyle& style);

// The same, followed by frames that tell it from others in a list.
std::string FormatSiteAndFrames(const Stack& stack, const std::vector<const Frame*>& frames, const TextStyle& style);

// That with the user's code that called it, where the others are not known.
std::string FormatSiteAndCaller(const Stack& stack, const TextStyle& style);

}  // namespace clsan
