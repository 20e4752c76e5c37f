#include "checks/guards/inspections.h"

#include "checks/guards/verdict.h"
#include "support/immortal.h"

namespace clsan::guards {

namespace {

constexpr size_t kMostSpareRoom = 32;

struct SpareRoom : std::vector<std::vector<uint8_t>> {};

SpareRoom& Spare(const Lock& /*lock*/) { return Immortal<SpareRoom>(); }

struct AwaitedInspection : Readback {
  explicit AwaitedInspection(Inspection inspection) : inspection(std::move(inspection)) {}

  void Conclude(bool succeeded) override {
    // After a fault, NVIDIA's driver reports reads as complete that it has not made.
    if (succeeded && inspection.memory->context->has_failed) {
      NoteSkip(Skip::kInspectionFailed);
      succeeded = false;
    }
    if (succeeded && !inspection.bands.empty()) Judge(inspection);
    const Lock lock;
    Guard& guard = *inspection.guard;
    --guard.inspections_under_way;
    if (Spare(lock).size() < kMostSpareRoom) Spare(lock).push_back(std::move(inspection.bands));
    for (Memory* memory : {guard.memory.get(), inspection.memory->root}) {
      std::shared_ptr<Fence>& fence = memory->usage->fence;
      if (fence && fence->event == done) fence.reset();
    }
  }

  void Abandon(Lock& /*lock*/) override {
    if (!inspection.suspects.Empty()) inspection.guard->NoteNeverInspected();
  }

  Inspection inspection;
};

}  // namespace

void AwaitInspection(Lock& lock, Inspection inspection, SharedEvent done, const Ticket& follows) {
  Guard& guard = *inspection.guard;
  const size_t weight = inspection.bands.size() + (inspection.contents ? 2 * inspection.contents->after.size() : 0) +
                        (guard.stands_for ? inspection.memory->size : 0);
  ++guard.inspections_under_way;
  inspection.unfenced_commands = guard.unfenced_commands;
  auto awaited = std::make_unique<AwaitedInspection>(std::move(inspection));
  awaited->subject = &guard;
  awaited->done = std::move(done);
  awaited->follows = follows;
  awaited->weight = weight;
  AwaitReadback(lock, std::move(awaited));
}

std::vector<uint8_t> RoomForBands(const Layout& layout) {
  std::vector<uint8_t> room;
  if (const Lock lock; !Spare(lock).empty()) {
    room = std::move(Spare(lock).back());
    Spare(lock).pop_back();
  }
  room.clear();
  room.reserve(layout.BandBytes());
  for (const Side side : kSides) room.insert(room.end(), layout.Pattern(side).begin(), layout.Pattern(side).end());
  return room;
}

}  // namespace clsan::guards
