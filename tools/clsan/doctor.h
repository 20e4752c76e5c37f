#pragma once

#include "command_line.h"

namespace clsan {

// `clsan doctor`. Returns the exit status.
int Doctor(const DoctorRequest& request);

}  // namespace clsan
