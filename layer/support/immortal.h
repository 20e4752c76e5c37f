#pragma once

namespace clsan {

// The process's one T, built on first use and never destroyed: programs call OpenCL from their own static destructors
// and from threads that outlive main.
template <class T>
T& Immortal() {
  static T* const instance = new T();
  return *instance;
}

}  // namespace clsan
