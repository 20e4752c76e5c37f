#include "intercept/transfer.h"

#include "core/ledger/allocations.h"
#include "core/padding/padding.h"
#include "intercept/pointer_handlers.h"

namespace clsan {

Transfer& Transfer::Add(Use use, Memory* memory, bool fits, std::optional<Extent> part,
                        std::shared_ptr<const Rows> box) {
  fits_ = fits;
  if (!memory || !fits) return *this;
  Access& access = accesses_.emplace_back(Access::Of(*memory, use));
  if (part) access.extent = {memory->origin + part->begin, memory->origin + part->end};
  access.box = std::move(box);
  return *this;
}

Transfer& Transfer::Add(Use use, HostRegion region) {
  if (!fits_ || region.start == 0 || region.row_bytes == 0 || region.AllRows() == 0 ||
      (use != Use::kReads && use != Use::kWrites))
    return *this;
  if (region.Hull().Size() == region.row_bytes * region.AllRows()) region = {Rows::Of(region.Hull())};
  region.is_written = use == Use::kWrites;
  fits_ = IsAdmitted(call_, accesses_.empty() ? nullptr : accesses_.front().memory, region);
  host_.push_back(region);
  return *this;
}

Transfer& Transfer::Buffer(Use use, cl_mem handle, size_t offset, size_t size) {
  Memory* memory = call_.FindMemory(handle);
  return Add(use, memory, fits_ && IsAdmitted(call_, memory, Run{offset, size}), Extent{offset, offset + size});
}

Transfer& Transfer::Buffer(Use use, cl_mem handle, const Box& box) {
  Memory* memory = call_.FindMemory(handle);
  return Add(use, memory, fits_ && IsAdmitted(call_, memory, box),
             box.WellFormed() ? Extent{box.Begin(), box.End()} : Extent{},
             box.WellFormed() ? std::make_shared<Rows>(box.RowsFrom(0)) : nullptr);
}

Transfer& Transfer::Image(Use use, cl_mem handle, const size_t* origin, const size_t* region) {
  Memory* memory = call_.FindMemory(handle);
  return Add(use, memory, fits_ && IsAdmitted(call_, memory, Pixels{origin, region}), std::nullopt,
             memory ? PackedBox(*memory, {origin, region}) : nullptr);
}

Transfer& Transfer::Pointer(Use use, const void* pointer, size_t size) {
  Memory* memory = ResolvePointer(call_, pointer);
  if (!memory) return Add(use, {{reinterpret_cast<uintptr_t>(pointer), size}});
  const size_t offset = OffsetIn(*memory, pointer);
  return Add(use, memory, fits_ && IsAdmitted(call_, memory, Run{offset, size}), Extent{offset, offset + size});
}

Transfer& Transfer::Host(Use use, const void* pointer, const Box& box) {
  if (!pointer || !box.WellFormed() || box.End() == SIZE_MAX) return *this;
  if (Memory* memory = ResolvePointer(call_, pointer)) {
    const size_t offset = OffsetIn(*memory, pointer);
    return Add(use, memory, fits_ && IsAdmitted(call_, memory, Run{offset, box.End()}),
               Extent{offset + box.Begin(), offset + box.End()}, std::make_shared<Rows>(box.RowsFrom(offset)));
  }
  return Add(use, {box.RowsFrom(reinterpret_cast<uintptr_t>(pointer))});
}

Transfer& Transfer::HostImage(Use use, const void* pointer, cl_mem image, const size_t* region, size_t row_pitch,
                              size_t slice_pitch) {
  const Memory* memory = call_.FindMemory(image);
  if (!fits_ || !memory || !memory->storage->geometry || !region) return *this;
  const size_t origin[3] = {};
  const size_t bytes[3] = {region[0] * memory->storage->geometry->pixel_size, region[1], region[2]};
  // The rows of a 1D array are its slices.
  return Host(use, pointer,
              {origin, bytes, memory->storage->geometry->is_1d_array && slice_pitch != 0 ? slice_pitch : row_pitch,
               slice_pitch});
}

std::shared_ptr<const Rows> PackedBox(const Memory& image, const Pixels& pixels) {
  const ImageGeometry* geometry = image.storage->geometry.get();
  if (!geometry || geometry->has_mipmaps || !pixels.origin || !pixels.region) return nullptr;
  const size_t origin[] = {pixels.origin[0] * geometry->pixel_size, pixels.origin[1], pixels.origin[2]};
  const size_t region[] = {pixels.region[0] * geometry->pixel_size, pixels.region[1], pixels.region[2]};
  const Box box{origin, region, geometry->RowPitch(), geometry->SlicePitch()};
  return box.WellFormed() ? std::make_shared<Rows>(box.RowsFrom(0)) : nullptr;
}

size_t PackedSize(const Memory* image, const size_t* region) {
  if (!image || !image->storage->geometry || !region) return 0;
  return SaturatedProduct(SaturatedProduct(region[0], region[1]),
                          SaturatedProduct(region[2], image->storage->geometry->pixel_size));
}

void AvoidSubBuffer(const Memory* memory, cl_mem& handle, size_t& offset) {
  if (!memory || !memory->root->padding || memory->type == ObjectType::kImage ||
      !memory->context->profile.copies_via_parent)
    return;
  handle = PaddedTarget(*memory);
  offset += OriginInHiddenParent(*memory);
}

void AvoidSubBuffer(const Memory* memory, cl_mem& handle, const size_t*& origin, std::array<size_t, 3>& room) {
  if (!origin) return;
  std::copy_n(origin, room.size(), room.begin());
  origin = room.data();
  AvoidSubBuffer(memory, handle, room[0]);
}

}  // namespace clsan
