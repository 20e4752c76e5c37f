#include "host/bounds.h"

#include "runtime/journal.h"
#include "support/real_dlsym.h"
#include "support/text.h"

namespace clsan::host {
namespace {

size_t Saturate(__uint128_t value) { return value > SIZE_MAX ? SIZE_MAX : static_cast<size_t>(value); }
size_t Add(size_t a, size_t b) { return Saturate(__uint128_t{a} + b); }
size_t Multiply(size_t a, size_t b) { return Saturate(__uint128_t{a} * b); }

size_t OffsetOf(const Box& box, size_t x, size_t y, size_t z) {
  return Add(Add(Multiply(z, Saturate(box.SlicePitch())), Multiply(y, box.RowPitch())), x);
}

std::string Total(size_t sum) { return sum == SIZE_MAX ? "more than a size_t holds" : Cat(sum); }

bool Refuse(Call& call, const Memory& memory, const std::string& overshoot, const std::string& sum) {
  Finding finding = FindingAbout(Kind::kOutOfBoundsTransfer, memory);
  finding.message = Cat(call.Name(), " reaches ", overshoot, "past the end of ", Mention(memory));
  finding.details = {sum, "the call was not passed to the driver, and returned CL_INVALID_VALUE"};
  finding.sites = {{"called", call.Site()}, {kCreated, memory.created}};
  journal::Raise(std::move(finding));
  return false;
}

std::string Overshoot(size_t end, size_t limit, const char* unit) {
  return end == SIZE_MAX ? "" : Counted(end - limit, unit) + ' ';
}

bool IsLinear(const Memory* memory) { return memory && memory->IsLinear() && memory->size != 0; }

}  // namespace

bool Box::WellFormed() const { return origin && region && region[0] != 0 && region[1] != 0 && region[2] != 0; }

size_t Box::Begin() const { return OffsetOf(*this, origin[0], origin[1], origin[2]); }

size_t Box::End() const {
  return OffsetOf(*this, Add(origin[0], region[0]), Add(origin[1], region[1] - 1), Add(origin[2], region[2] - 1));
}

bool Fits(Call& call, const Memory* memory, size_t offset, size_t size) {
  if (!IsLinear(memory) || (offset <= memory->size && size <= memory->size - offset)) return true;
  const size_t end = Add(offset, size);
  return Refuse(call, *memory, Overshoot(end, memory->size, "byte"),
                Cat("offset ", offset, " + size ", size, " = ", Total(end)));
}

bool Fits(Call& call, const Memory* memory, const Box& box) {
  if (!IsLinear(memory) || !box.WellFormed() || box.End() <= memory->size) return true;
  const auto last = [&](int axis) { return Cat("(", box.origin[axis], " + ", box.region[axis], " - 1)"); };
  const bool flat = box.origin[2] == 0 && box.region[2] == 1;
  const std::string slices = flat ? "" : Cat("slice ", last(2), " * pitch ", Saturate(box.SlicePitch()), " + ");
  return Refuse(call, *memory, Overshoot(box.End(), memory->size, "byte"),
                Cat(slices, "row ", last(1), " * pitch ", box.RowPitch(), " + origin ", box.origin[0], " + width ",
                    box.region[0], " = ", Total(box.End())));
}

bool FitsImage(Call& call, const Memory* image, const size_t* origin, const size_t* region) {
  if (!image || !image->more->geometry || !origin || !region) return true;
  const std::array<size_t, 3>& extent = image->more->geometry->extent;
  for (size_t axis = 0; axis < extent.size() && extent[axis] != 0; ++axis) {
    const size_t end = Add(origin[axis], region[axis]);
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

bool FitsHost(Call& call, const Memory* memory, const HostRegion& region) {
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
    journal::Raise(std::move(finding));
    return false;
  }
  return true;
}

size_t PackedSize(const Memory* image, const size_t* region) {
  if (!image || !image->more->geometry || !region) return 0;
  return Multiply(Multiply(region[0], region[1]), Multiply(region[2], image->more->geometry->pixel_size));
}

}  // namespace clsan::host
