#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>
#include "checks/kernels/protocol.h"

// A check inside kernels. The walk finds each access and puts its operands into temporaries; an emitter says, in OpenCL
// C, whether it may go ahead, or what a detector notes of it. Each has a .cl file with the functions that it calls.
namespace clsan::rewriter {

enum AddressSpace { kGlobalSpace, kLocalSpace, kOtherSpace };

// The strings are expressions without side effects.
struct MemoryAccess {
  std::string site;
  std::string region;
  std::string base;    // The pointer before any subscript, as a number. Zero for a variable.
  std::string offset;  // From there.
  int64_t size;
  int64_t alignment;  // That `base` must have.
  int mode;
  AddressSpace space;
};

struct PixelAccess {
  std::string site;
  std::string region;
  std::string sampler_mode;
  std::array<std::string, 3> coordinates;
  std::array<std::string, 3> limits;
  bool is_float;
  int mode;
};

// A number within a value.
struct Scalar {
  std::string bits;
  int64_t at;  // In memory, from the access's offset.
  int64_t size;
  int64_t float_size;  // Zero for an integer. A half is loaded as a float.
};

// A run of a value's bytes. A vector's components may lie apart, or in another order.
struct Run {
  int64_t at;
  int64_t size;
  int64_t in_value;
};

// One that is allowed, as the detectors see it.
struct WatchedAccess {
  MemoryAccess Part(int64_t at, int64_t size) const;

  MemoryAccess access{};
  std::string checks{};  // The site's constant. Empty for memory that no other work-item sees.
  Deed deed = Deed::kOther;
  int64_t granule = 1;
  std::vector<Run> runs{};
  std::vector<Scalar> scalars{};  // Empty for an atomic.
  bool is_structure = false;
  bool has_more_scalars = false;  // Than can be listed.
  bool may_give_nan = false;      // A NaN that it loads is not the kernel's own work.
  std::string taint{};            // A variable for a load to set, or what is stored. Empty if it is defined.
};

// The two ends of an asynchronous copy, each at its first element.
struct WatchedCopy {
  WatchedAccess to;
  WatchedAccess from;
  std::string count;
  std::string to_stride;
  std::string from_stride;
};

class Emitter {
 public:
  virtual ~Emitter() = default;

  // Its bit in the constant of each site.
  virtual int Bit() const = 0;
  virtual const char* Prelude() const = 0;

  // Each of these is empty if the check has nothing to say.

  // A condition that reports the access if it is false.
  virtual std::string Allows(const MemoryAccess& /*access*/) const { return ""; }
  virtual std::string AllowsPixel(const PixelAccess& /*access*/) const { return ""; }
  // One that reports nothing, and implies Allows for this access and for all at offsets up to `last`.
  virtual std::string AllowsRun(const MemoryAccess& /*first*/, const std::string& /*last*/) const { return ""; }
  // How many elements of an asynchronous copy may be made.
  virtual std::string Room(const MemoryAccess& /*first*/, const std::string& /*count*/,
                           const std::string& /*stride*/) const {
    return "";
  }

  // Statements for after a load, before a store, and before a copy. An update is a load and a store.
  virtual std::string Loaded(const WatchedAccess& /*load*/) const { return ""; }
  virtual std::string Storing(const WatchedAccess& /*store*/) const { return ""; }
  virtual std::string Copying(const WatchedCopy& /*copy*/) const { return ""; }
};

// What most of their functions take first.
std::string Operands(const MemoryAccess& access);
// Whether any of them is a NaN. Empty if none is a float.
std::string HasNan(const std::vector<Scalar>& scalars);

// In the order in which they are asked. The first to object is the only one to report.
std::vector<const Emitter*> Emitters(int detectors);
// Those among them that --detect turns on.
std::vector<const Emitter*> Detectors(int detectors);

}  // namespace clsan::rewriter
