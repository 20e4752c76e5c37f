#include "intercept/transfer_handlers.h"

#include "guards/padding.h"
#include "intercept/pointer_handlers.h"
#include "objects/allocations.h"

namespace clsan {

void AvoidSubBuffer(const Memory* memory, cl_mem& handle, size_t& offset) {
  if (!memory || !memory->root->guard || memory->type == ObjectType::kImage ||
      !memory->context->limits.mishandles_sub_buffer_copies)
    return;
  handle = guards::HiddenParent(*memory->root);
  offset += guards::OriginInHiddenParent(*memory);
}

void AvoidSubBuffer(const Memory* memory, cl_mem& handle, const size_t*& origin, std::array<size_t, 3>& room) {
  if (!origin) return;
  std::copy_n(origin, room.size(), room.begin());
  origin = room.data();
  AvoidSubBuffer(memory, handle, room[0]);
}

bool FitsAllocation(Call& call, const void* pointer, size_t size) {
  const Memory* memory = ResolvePointer(call, pointer);
  return !memory || host::Fits(call, memory, OffsetIn(*memory, pointer), size);
}

void CountMap(Memory* memory, int change) {
  if (!memory) return;
  const Lock lock;
  if (change < 0 && memory->map_count == 0) return;
  memory->map_count += static_cast<uint32_t>(change);
  memory->root->usage.open_maps += static_cast<uint32_t>(change);
}

}  // namespace clsan
