#pragma once

#include "live_chart.h"

namespace clsan {

// One page that needs no other file and no network. Its sources are in page/.
std::string FormatHtml(const Report& report, const LiveChart& chart);

}  // namespace clsan
