#pragma once

#include <dlfcn.h>

namespace clsan {

// A library opened outside the program's symbol scope. Linked in the ordinary way, whatever a preloaded library needs
// would displace the program's own copies: libunwind's _Unwind_* functions, or the zlib behind libdw.
class LocalLibrary {
 public:
  explicit LocalLibrary(const char* name) : handle_(dlopen(name, RTLD_NOW | RTLD_LOCAL)) {}

  // Null if the library or the function is missing.
  template <class Function>
  Function* Find(const char* name) const {
    return handle_ ? reinterpret_cast<Function*>(dlsym(handle_, name)) : nullptr;
  }

 private:
  void* handle_;
};

}  // namespace clsan
