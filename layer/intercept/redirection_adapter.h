#pragma once

namespace clsan {

// Whether the program's dup2 and freopen come to clsan's.
bool SeesRedirections();

}  // namespace clsan
