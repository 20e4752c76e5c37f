#include "checks/kernels/fault_buffer_layout.h"
#include "embedded_sources.h"
#include "emitters/emitter.h"
#include "support/text.h"

namespace clsan::rewriter {

std::string Operands(const MemoryAccess& access) {
  return Cat("__clsan, ", access.site, ", ", access.region, ", ", access.base, ", ", access.offset, ", ", access.size,
             ", ", access.mode, ", ", int{access.space});
}

namespace {

// It has the access flags too, since a forbidden direction has size zero.
class BoundsEmitter : public Emitter {
  int Bit() const override { return __clsan_checks_bounds; }
  const char* Prelude() const override { return embedded::kBounds; }

  std::string Allows(const MemoryAccess& access) const override {
    return Cat("__clsan_allows(", Operands(access), ")");
  }

  std::string AllowsRun(const MemoryAccess& first, const std::string& last) const override {
    return Cat("__clsan_allows_run(", first.region, ", ", first.base, ", ", first.offset, ", ", last, ", ", first.size,
               ", ", first.mode, ")");
  }

  std::string Room(const MemoryAccess& first, const std::string& count, const std::string& stride) const override {
    return Cat("__clsan_clip(", Operands(first), ", ", count, ", ", stride, ")");
  }
};

class AlignmentEmitter : public Emitter {
  int Bit() const override { return __clsan_checks_alignment; }
  const char* Prelude() const override { return embedded::kAlignment; }

  std::string Allows(const MemoryAccess& access) const override {
    return access.alignment == 1 ? "" : Cat("__clsan_allows_address(", Operands(access), ", ", access.alignment, ")");
  }

  std::string AllowsRun(const MemoryAccess& first, const std::string& /*last*/) const override {
    if (first.alignment == 1) return "";
    return Cat("__clsan_is_aligned(", first.region, ", ", first.base, ", ", int{first.space}, ", ", first.alignment,
               ")");
  }

  std::string Room(const MemoryAccess& first, const std::string& count, const std::string& /*stride*/) const override {
    if (first.alignment == 1) return "";
    return Cat("__clsan_count_if_aligned(", Operands(first), ", ", first.alignment, ", ", count, ")");
  }
};

class ImageEmitter : public Emitter {
  int Bit() const override { return __clsan_checks_bounds; }
  const char* Prelude() const override { return embedded::kImages; }

  std::string AllowsPixel(const PixelAccess& access) const override {
    std::string operands;
    for (size_t i = 0; i < access.coordinates.size(); ++i) {
      const std::string& coordinate = access.coordinates[i];
      operands += Cat(", ",
                      access.is_float
                          ? Cat("__clsan_pixel_at(", coordinate, ", ", access.limits[i], ", ", access.sampler_mode, ")")
                          : coordinate,
                      ", ", access.limits[i]);
    }
    return Cat("(!(", access.sampler_mode, " & __clsan_sampler_has_no_addressing) || __clsan_allows_pixel(__clsan, ",
               access.site, ", ", access.region, ", ", access.mode, operands, "))");
  }
};

}  // namespace

std::vector<const Emitter*> Emitters(int detectors) {
  static const BoundsEmitter bounds;
  static const AlignmentEmitter alignment;
  static const ImageEmitter images;
  std::vector<const Emitter*> all = {&bounds, &alignment, &images};
  for (const Emitter* detector : Detectors(detectors)) all.push_back(detector);
  return all;
}

}  // namespace clsan::rewriter
