#pragma once

#include "support/installation.h"
#include "support/local_library.h"
#include "support/text.h"

namespace clsan {

// libdw or libunwind. The portable archive has copies of its own, whose symbols it has renamed: they would otherwise be
// bound to any other version that the program has loaded. See tools/packaging/bundle.py.
class Dependency {
 public:
  explicit Dependency(const char* name)
      : library_(kIsBundled ? (InstallPrefix() / "lib/clsan" / Cat(kPrefix, name)).c_str() : name) {}

  template <class Function>
  Function* Find(const char* name) const {
    return library_.Find<Function>(Cat(kPrefix, name).c_str());
  }

 private:
  static constexpr std::string_view kPrefix = CLSAN_BUNDLE_PREFIX;
  static constexpr bool kIsBundled = !kPrefix.empty();

  LocalLibrary library_;
};

}  // namespace clsan
