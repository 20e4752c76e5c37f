#pragma once

#include <map>
#include <span>
#include <string>

#include "core/ledger/records.h"

namespace clsan {

// A build, a compilation or a link.
struct Build {
  std::span<const cl_device_id> devices;  // Empty for all.
  const char* options;
  bool is_unit = false;  // clCompileProgram
  std::map<std::string, const Program*> headers{};
  std::vector<const Program*> inputs{};  // Of a link. Null for one that clsan did not see made.
};

// What a program is made from, for each device.
struct Binaries {
  std::span<const cl_device_id> devices;
  const size_t* sizes;
  const unsigned char* const* bytes;
};

}  // namespace clsan
