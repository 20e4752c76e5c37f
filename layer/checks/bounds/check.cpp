// Whether a transfer stays inside the object that the program sees. The driver cannot be left to say: it may check
// against the padded parent, or not at all. Arguments that the driver will refuse for another reason are let pass.

#include "checks/enable.h"
#include "recorder/recorder.h"
#include "support/real_dlsym.h"
#include "support/text.h"

namespace clsan::bounds {
namespace {

std::string Total(size_t sum) { return sum == SIZE_MAX ? "more than a size_t holds" : Cat(sum); }

bool Refuse(Call& call, const Memory& memory, const std::string& overshoot, const std::string& sum) {
  Finding finding = FindingAbout(Kind::kOutOfBoundsTransfer, memory);
  finding.message = Cat(call.Name(), " reaches ", overshoot, "past the end of ", Mention(memory));
  finding.details = {sum, "the call was not passed to the driver, and returned CL_INVALID_VALUE"};
  finding.sites = {{"called", call.Site()}, {kCreated, memory.created}};
  recorder::Raise(std::move(finding));
  return false;
}

std::string Overshoot(size_t end, size_t limit, const char* unit) {
  return end == SIZE_MAX ? "" : Counted(end - limit, unit) + ' ';
}

bool IsLinear(const Memory* memory) { return memory && memory->IsLinear() && memory->size != 0; }

bool Fits(Call& call, const Memory* memory, const Run& run) {
  const auto [offset, size] = run;
  if (!IsLinear(memory) || (offset <= memory->size && size <= memory->size - offset)) return true;
  const size_t end = SaturatedSum(offset, size);
  return Refuse(call, *memory, Overshoot(end, memory->size, "byte"),
                Cat("offset ", offset, " + size ", size, " = ", Total(end)));
}

bool Fits(Call& call, const Memory* memory, const Box& box) {
  if (!IsLinear(memory) || !box.WellFormed() || box.End() <= memory->size) return true;
  const auto last = [&](int axis) { return Cat("(", box.origin[axis], " + ", box.region[axis], " - 1)"); };
  const bool flat = box.origin[2] == 0 && box.region[2] == 1;
  const std::string slices = flat ? "" : Cat("slice ", last(2), " * pitch ", box.SlicePitch(), " + ");
  return Refuse(call, *memory, Overshoot(box.End(), memory->size, "byte"),
                Cat(slices, "row ", last(1), " * pitch ", box.RowPitch(), " + origin ", box.origin[0], " + width ",
                    box.region[0], " = ", Total(box.End())));
}

bool Fits(Call& call, const Memory* image, const Pixels& pixels) {
  const auto [origin, region] = pixels;
  if (!image || !image->storage->geometry || !origin || !region) return true;
  const std::array<size_t, 3>& extent = image->storage->geometry->extent;
  for (size_t axis = 0; axis < extent.size() && extent[axis] != 0; ++axis) {
    const size_t end = SaturatedSum(origin[axis], region[axis]);
    if (end <= extent[axis]) continue;
    return Refuse(call, *image,
                  Overshoot(end, extent[axis],
                            axis == 0   ? "pixel"
                            : axis == 1 ? "row"
                                        : "slice"),
                  Cat("origin[", axis, "] ", origin[axis], " + region[", axis, "] ", region[axis], " = ", Total(end),
                      ", but the image has ", extent[axis]));
  }
  return true;
}

// In a program built with AddressSanitizer, whether all of it belongs to the program. `memory` is the other end, or
// null.
bool Fits(Call& call, const Memory* memory, const HostRegion& region) {
  using FindPoison = uintptr_t (*)(uintptr_t, size_t);
  static const auto find_poison = [] {
    void* function = RealDlsym(RTLD_DEFAULT, "__asan_region_is_poisoned");
    dlerror();
    return reinterpret_cast<FindPoison>(function);
  }();
  for (size_t row = 0; find_poison && row < region.AllRows(); ++row) {
    const uintptr_t bad = find_poison(region.Row(row), region.row_bytes);
    if (bad == 0) continue;
    const Kind kind = bad == region.start ? Kind::kFreedWhileInUse : Kind::kOutOfBoundsTransfer;
    Finding finding = memory ? FindingAbout(kind, *memory) : Finding{.kind = kind};
    finding.message = bad == region.start ? Cat(call.Name(), " was given host memory that is freed or out of scope")
                                          : Cat(call.Name(), " needs ", region.Hull().Size(),
                                                " bytes of host memory, but only ", bad - region.start, " are there");
    finding.details = {"AddressSanitizer says so; the call was not passed to the driver"};
    finding.sites = {{"called", call.Site()}};
    recorder::Raise(std::move(finding));
    return false;
  }
  return true;
}

class Bounds : public Check {
 public:
  bool Admits(Call& call, const Memory* memory, const NamedRange& range) override {
    return std::visit([&](const auto& shape) { return Fits(call, memory, shape); }, range);
  }

  bool IsRoutine(const Plan& /*plan*/) const override { return true; }
};

}  // namespace

std::unique_ptr<Check> MakeCheck(const Settings& /*settings*/) { return std::make_unique<Bounds>(); }

}  // namespace clsan::bounds
