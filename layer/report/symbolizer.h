#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "report/finding.h"

namespace clsan {

// Turns module and offset into function, file and line. Not thread-safe.
class Symbolizer {
 public:
  Symbolizer();
  ~Symbolizer();

  // False if libdw is not installed; frames then keep their module and offset.
  static bool Available();

  // Inlined calls become frames of their own. A frame is left as it is when its module is gone or has been rebuilt.
  void Symbolize(Stack& stack);

 private:
  class Module;
  std::map<std::string, std::unique_ptr<Module>> modules_;
};

std::string FormatBuildId(const unsigned char* bytes, size_t size);

}  // namespace clsan
