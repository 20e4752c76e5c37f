#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>

// A check inside kernels. The walk finds each access and puts its operands into temporaries; an emitter says, in OpenCL
// C, whether it may go ahead. Each has a .cl file with the functions that it calls.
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
};

// In the order in which they are asked. The first to object is the only one to report.
std::span<const Emitter* const> Emitters();

}  // namespace clsan::rewriter
