#pragma once

namespace clsan {

// Whether the program's calls of free come to clsan's.
bool InterposesFree();

}  // namespace clsan
