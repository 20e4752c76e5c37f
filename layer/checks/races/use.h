#pragma once

#include "core/command.h"

namespace clsan::races {

// Of a launch, and for certain.
inline bool IsArgument(const Access& access) {
  return access.use != Access::Use::kGuessed && access.argument != kIndirect;
}

// What one command, or a run of repeats of one launch, does to one object or to host memory.
struct Use {
  enum class Kind : uint8_t { kReads, kWrites, kLaunch, kUnknown };

  // Empty if it leaves the contents alone. `ticket`, `call` and `site` are left to the caller.
  static std::optional<Use> Of(const Access& access, const Command& command);
  static Use Of(const Access& access, const Ref<const LaunchRecord>& launch);
  static Use Of(const HostRegion& region);
  static Use OfAnyHostMemory() { return {.extent = {0, SIZE_MAX}}; }

  // Takes in what has been learnt of a launch's footprint.
  void Narrow(Lock& lock);

  // The rule for a buffer and its views names objects, not bytes.
  bool MayConflict(const Use& other) const {
    return (may_write || other.may_write) &&
           (memory == other.memory
                ? extent.Overlaps(other.extent)
                : !extent.Empty() && !other.extent.Empty() && memory->InRoot().Overlaps(other.memory->InRoot()));
  }

  // Equal for uses that differ only in their place in the order.
  uint64_t Digest() const;

  // Of a launch's shapes, those that are not known to be ordered with the other command.
  std::span<const LaunchShape> Shapes() const {
    return launch ? std::span(launch->shapes).subspan(first_shape, shape_count) : std::span<const LaunchShape>();
  }
  // One for each of those, with the ticket of its last launch.
  std::vector<Use> SplitByShape() const;
  // As far as it is known. `shape` is null unless it is a launch, and the empty `room` may get the answer.
  const Footprint& FootprintOf(Lock& lock, const LaunchShape* shape, Footprint& room) const;
  // The bytes of the object. An image counts as packed.
  Extent Whole() const;

  Kind kind = Kind::kUnknown;
  bool may_write = true;
  bool follows_all = false;  // That were in the history before it.
  bool is_blocking = false;
  uint16_t first_shape = 0;
  uint16_t shape_count = 0;
  bool lacks_shapes = false;  // Some that were not kept have no order with the other command either.
  uint32_t argument = 0;
  StackId site = kNoStack;
  const char* call = "";
  Extent extent{};       // Within `memory`, or else addresses.
  Ref<Memory> memory{};  // Null for host memory.
  Ticket ticket{};
  Ref<const LaunchRecord> launch{};
  std::shared_ptr<const Rows> box{};  // Null if it uses all of the extent.
};

}  // namespace clsan::races
