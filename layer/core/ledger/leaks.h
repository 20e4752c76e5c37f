#pragma once

#include <vector>

#include "core/ledger/object.h"

namespace clsan {

// One finding for each site that made any of `leaked`, with what those objects alone keep alive beneath it.
std::vector<Finding> DescribeLeaks(Lock& lock, const std::vector<Ref<Object>>& leaked);

}  // namespace clsan
