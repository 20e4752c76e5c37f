#pragma once

#include "host/loans.h"

namespace clsan {

// Which of the program's frees come to clsan's.
host::FreesSeen FindFreesSeen();

}  // namespace clsan
