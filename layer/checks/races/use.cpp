#include "checks/races/use.h"

namespace clsan::races {
namespace {

using Kind = Use::Kind;

// While a region is mapped for writing it is the host's, so both the map and the unmap count as writes.
std::optional<Kind> KindOf(const Access& access, const Command& command) {
  switch (access.use) {
    case Access::Use::kReads:
      return Kind::kReads;
    case Access::Use::kWrites:
    case Access::Use::kFrees:
      return Kind::kWrites;
    case Access::Use::kMaps:
    case Access::Use::kDiscards:
      if (!command.mapping) return std::nullopt;
      return command.mapping->Writes() ? Kind::kWrites : Kind::kReads;
    case Access::Use::kUnmaps:
      return command.unmapped && command.unmapped->Writes() ? std::optional(Kind::kWrites) : std::nullopt;
    case Access::Use::kMoves:
      return std::nullopt;
    default:
      return Kind::kUnknown;
  }
}

const Footprint* Known(const Footprints* footprints, uint32_t argument) {
  return footprints && argument < footprints->size() ? &(*footprints)[argument] : nullptr;
}

const Footprint* OfAnyLaunch(const LaunchRecord& launch, uint32_t argument) {
  return launch.surveyor ? Known(&launch.surveyor->of_any_launch, argument) : nullptr;
}

}  // namespace

std::optional<Use> Use::Of(const Access& access, const Command& command) {
  if (access.launch) return Of(access, access.launch->record);
  const std::optional<Kind> kind = KindOf(access, command);
  if (!kind) return std::nullopt;
  Use use{.kind = *kind, .may_write = kind != Kind::kReads, .memory = access.memory};
  use.box = command.unmapped ? command.unmapped->pixels : access.box;
  if (use.box) {
    use.extent = use.box->Hull();
  } else if (!access.memory->IsLinear()) {
    use.kind = Kind::kUnknown;
    use.extent = use.Whole();
  } else if (const Mapping* mapping = command.unmapped) {
    use.extent = {mapping->offset, mapping->offset + mapping->size};
  } else {
    use.extent = {access.extent.begin - access.memory->origin, access.extent.end - access.memory->origin};
  }
  return use;
}

Use Use::Of(const Access& access, const Ref<const LaunchRecord>& launch) {
  const bool is_argument = IsArgument(access);
  const Parameter* parameter = launch->kernel->FindParameter(access.argument);
  const bool is_input = (access.memory->flags & CL_MEM_READ_ONLY) ||
                        (is_argument && parameter && (parameter->points_to_const || parameter->is_read_only_object));
  Use use{.kind = is_argument ? Kind::kLaunch : Kind::kUnknown,
          .may_write = !is_input,
          .shape_count = static_cast<uint16_t>(launch->shapes.size()),
          .lacks_shapes = launch->last_lost_number != 0,
          .argument = access.argument,
          .memory = access.memory,
          .launch = launch};
  use.extent = use.Whole();
  return use;
}

Use Use::Of(const HostRegion& region) {
  return {.kind = region.is_written ? Kind::kWrites : Kind::kReads,
          .may_write = region.is_written,
          .extent = region.Hull(),
          .box = region.AllRows() > 1 ? std::make_shared<Rows>(region) : nullptr};
}

Extent Use::Whole() const {
  if (!memory) return {0, SIZE_MAX};
  const ImageGeometry* image = memory->IsLinear() ? nullptr : memory->storage->geometry.get();
  return {0, image ? image->PackedSize() : memory->size};
}

void Use::Narrow(Lock& /*lock*/) {
  if (kind != Kind::kLaunch) return;
  const bool has_one_shape = launch->shapes.size() == 1 && launch->last_lost_number == 0;
  if (const Footprint* exact = has_one_shape ? Known(launch->shapes[0].footprints.get(), argument) : nullptr) {
    extent = exact->reads.may;
    extent.Cover(exact->writes.may);
    may_write = !exact->writes.may.Empty();
  } else if (const Footprint* any = OfAnyLaunch(*launch, argument)) {
    may_write = may_write && !any->writes.may.Empty();
  }
}

uint64_t Use::Digest() const {
  uint64_t digest =
      Mix(Mix(site, reinterpret_cast<uintptr_t>(memory.get())), uint64_t{argument} << 8 | static_cast<uint8_t>(kind));
  if (launch) {
    const bool is_series = launch->shapes.size() > 1 || launch->last_lost_number != 0;
    return Mix(Mix(digest, reinterpret_cast<uintptr_t>(launch->surveyor.get())),
               is_series ? Mix(reinterpret_cast<uintptr_t>(launch.get()), first_shape << 16 | shape_count)
                         : launch->shapes[0].digest);
  }
  digest = Mix(Mix(digest, extent.begin), extent.end);
  return box ? Mix(digest, HashBytes(box.get(), sizeof(Rows))) : digest;
}

std::vector<Use> Use::SplitByShape() const {
  std::vector<Use> parts(std::max<size_t>(shape_count, 1), *this);
  for (uint16_t i = 0; i < shape_count; ++i) {
    Use& part = parts[i];
    part.first_shape += i;
    part.shape_count = 1;
    part.lacks_shapes = lacks_shapes && i + 1 == shape_count;
    if (i + 1 < shape_count) part.ticket = {ticket.timeline, Shapes()[i].last_number, Shapes()[i].last_number - 1};
  }
  return parts;
}

const Footprint& Use::FootprintOf(Lock& /*lock*/, const LaunchShape* shape, Footprint& room) const {
  if (const Footprint* known = kind == Kind::kLaunch ? Known(shape->footprints.get(), argument) : nullptr)
    return *known;
  if (kind == Kind::kReads || kind == Kind::kWrites) {
    Touches& touches = may_write ? room.writes : room.reads;
    touches.may = extent;
    touches.must.push_back(box ? box->Merged() : Rows::Of(extent));
    touches.is_sure = true;
    return room;
  }
  const Footprint* any = kind == Kind::kLaunch ? OfAnyLaunch(*launch, argument) : nullptr;
  if (!any || !any->reads.may.Empty()) room.reads.may = extent;
  if (may_write && (!any || !any->writes.may.Empty())) room.writes.may = extent;
  room.reads.is_exact = room.writes.is_exact = false;
  return room;
}

}  // namespace clsan::races
