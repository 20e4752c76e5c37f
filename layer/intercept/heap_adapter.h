#pragma once

#include "core/host_ranges.h"

namespace clsan {

// Finds the real free, realloc and munmap. dlerror calls the first two, and a look-up from in there would free the
// error that it is formatting. So this is called before anything can have failed: at load, and at the first free or
// dlsym.
void FindHeapFunctions();

// Which of the program's frees come to clsan's.
FreesSeen FindFreesSeen();

}  // namespace clsan
