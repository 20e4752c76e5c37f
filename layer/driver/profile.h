#pragma once

#include <CL/cl.h>

#include <cstdint>
#include <string>
#include <vector>

#include "driver/profile_list.h"

namespace clsan {

struct Options;

enum class Overruns : uint8_t {
  kUnknown,
  kDropped,  // The hardware knows the sub-buffer's size.
  kLand,     // In the parent.
  kProbe,
};

enum class Images : uint8_t {
  kFail,
  kAlias,  // They fail, but the buffer's address can be had, and a plain buffer made over that.
  kCopy,   // They fail, so each is made over a copy of the buffer.
  kWork,
  kProbe,
};

enum class Maps : uint8_t {
  kUnknown,
  kInPlace,  // Device memory is host memory, and a map points into it.
  kCopies,   // A map is a private copy, and the buffer may be written while it is open.
};

struct DriverProfile {
  void Override(const Options& options);

  // Where two devices of a context differ, the entry becomes the careful one.
  void Merge(const DriverProfile& other);

  // "driver_KEY=WORD" for each entry.
  std::vector<std::string> Describe() const;

#define X(type, key, careful, ...) type key = careful;
  CLSAN_PROFILE_LIST(X)
#undef X
  const char* family = "unknown";
};

// From the table, the options and, the first time, a probe. Not under the Lock.
DriverProfile ProfileOf(cl_device_id device);

}  // namespace clsan
