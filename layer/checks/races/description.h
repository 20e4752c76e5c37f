#pragma once

#include "checks/races/verdict.h"

namespace clsan::races {

Finding Describe(const Use& earlier, const Use& later, const Verdict& race);

}  // namespace clsan::races
