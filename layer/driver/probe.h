#pragma once

#include "driver/profile.h"

namespace clsan {

// Answers the entries that are kProbe, if it can, with small launches in a context of its own. It waits for them.
void Probe(cl_device_id device, DriverProfile& profile);

}  // namespace clsan
