#pragma once

#include <map>

#include "report/finding.h"

namespace clsan {

using TellingFrames = std::map<StackId, std::vector<const Frame*>>;

// A site goes by its call and its UserFrame, which all that lie behind one helper share. This gives each of the listed
// stacks the further frames at which it parts from such others, the user's own callers first.
TellingFrames FindTellingFrames(const std::vector<Stack>& stacks, const std::vector<StackId>& listed);

}  // namespace clsan
