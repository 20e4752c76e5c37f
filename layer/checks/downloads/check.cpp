// The host's use of a non-blocking read's destination, before the program has waited.

#include "checks/downloads/steps.h"
#include "checks/enable.h"
#include "support/interval_map.h"
#include "support/text.h"

namespace clsan::downloads {
namespace {

// Each wait and each transfer looks at all of them.
constexpr size_t kMostStaged = 256;
constexpr size_t kMostTransfers = 1024;

// Of an object that lives in host memory, and of a map.
struct Lent {
  IntervalMap<Object>::Entry entry;
};

struct Transfer {
  Extent bytes;
  Ticket ticket;
};

Extent HostBytesOf(const Memory& root) {
  const uintptr_t start = root.storage->host_pointer;
  return start != 0 ? Extent{start, start + root.size} : Extent();
}

bool IsDownloadIntoSharedMemory(const Access& access) {
  return access.use == Access::Use::kWrites && access.memory->IsFineGrained();
}

// Through a pointer in its data, or by telling the host that the download has ended.
bool MayUseAnyDownload(const Command& command) {
  if (!command.launch) return false;
  const std::shared_ptr<const Footprints>& footprints = command.launch->footprints;
  const bool keeps_to_its_arguments = !command.is_replay && footprints && !footprints->empty();
  return command.AnyLaunch(&Launch::may_signal_host) ||
         (command.queue->context->limits.shares_all_memory && !keeps_to_its_arguments);
}

Finding Describe(Command& command, Extent destination) {
  const Memory& source = *command.accesses.front().memory;
  Finding finding = FindingAbout(Kind::kHostRace, source);
  finding.message = Cat("the ", destination.Size(), "-byte destination of a non-blocking ", command.call.Name(),
                        " before it had waited");
  finding.sites = {{"enqueued", command.call.Site()}, {kCreated, source.created}};
  finding.hint = "wait for the read's event or its queue first, or make it blocking; clFlush does not wait";
  return finding;
}

class Downloads : public Check {
 public:
  void Submitting(Lock& lock, Command& command) override {
    HandOver(lock, command);
    if (command.blocking) return;
    if (std::any_of(command.accesses.begin(), command.accesses.end(), IsDownloadIntoSharedMemory))
      command.skips.Add(Skip::kDownloadMemory);
    if (std::none_of(command.host.begin(), command.host.end(), std::mem_fn(&HostRegion::is_written)) ||
        command.accesses.empty())
      return;
    const std::optional<Skip> gap = command.is_replay ? Skip::kDownloadShared : Stage(lock, command);
    if (gap) command.skips.Add(*gap);
  }

  void Submitted(Lock& lock, Command& command) override {
    for (const HostRegion& region : command.host) {
      if (!command.blocking) Remember(lock, {region.Hull(), command.ticket});
    }
  }

  // Ahead of the wait's notices, one of which may free the destination.
  void Completed(Lock& lock) override {
    std::erase_if(staged_, [&](const Ref<StagedDownload>& download) {
      if (!download->ticket.timeline || !IsWaited(lock, download->ticket)) return download->was_refused;
      download->Waited();
      return true;
    });
  }

  bool IsRoutine(const Plan& plan) const override {
    const auto is_lent = [](const Memory* root) { return root->storage->host_pointer != 0; };
    const bool may_use_any = is_all_shared_ || (plan.queue->context && plan.queue->context->limits.shares_all_memory);
    return staged_.empty() || (!may_use_any && std::none_of(plan.roots.begin(), plan.roots.end(), is_lent));
  }

  // The driver may touch or pin the memory at once.
  cl_mem CreateBuffer(const Ref<Memory>& memory, const void* /*contents*/) override {
    Lock lock;
    OpenAllIn(lock, HostBytesOf(*memory));
    return nullptr;
  }

  void Created(Lock& lock, Object& object) override {
    const Memory* memory = As<Memory>(&object);
    if (!memory || !memory->storage->host_pointer) return;
    OpenAllIn(lock, HostBytesOf(*memory));
    lent_.Insert(object.attached.Get<Lent>().entry, HostBytesOf(*memory), object);
  }

  void Died(Lock& lock, Object& object) override {
    if (Lent* lent = object.attached.Find<Lent>()) lent_.Erase(lent->entry);
    const Memory* memory = As<Memory>(&object);
    if (!memory || !memory->storage->host_pointer) return;
    for (const Ticket& use : memory->usage->pending.Tickets()) Remember(lock, {HostBytesOf(*memory), use});
  }

  void Mapped(Lock& /*lock*/, Mapping& mapping) override {
    IntervalMap<Object>::Entry& entry = mapping.attached.Get<Lent>().entry;
    if (!entry.Listed() && !mapping.HostRange().Empty()) lent_.Insert(entry, mapping.HostRange(), mapping);
  }

  void HostWritesUnseen(Lock& lock) override {
    is_all_shared_ = true;
    OpenAllIn(lock, {0, SIZE_MAX});
  }

  // LeakSanitizer is about to read all memory.
  void FinishEverything() override {
    Lock lock;
    OpenAllIn(lock, {0, SIZE_MAX});
  }

  void Exit(Lock& lock, std::vector<Finding>& /*findings*/) override { OpenAllIn(lock, {0, SIZE_MAX}); }

  void Forked(Lock& /*lock*/) override {
    for (const Ref<StagedDownload>& download : std::exchange(staged_, {})) download->Discard();
  }

 private:
  void OpenAllIn(Lock& /*lock*/, Extent bytes) {
    for (const Ref<StagedDownload>& download : staged_) {
      if (download->destination.Overlaps(bytes) && download->Open()) NoteSkip(Skip::kDownloadShared);
    }
  }

  bool MayUse(const Command& command, Extent bytes) const {
    return is_all_shared_ ||
           std::any_of(command.host.begin(), command.host.end(),
                       [&](const HostRegion& region) { return region.Hull().Overlaps(bytes); }) ||
           std::any_of(command.roots.begin(), command.roots.end(),
                       [&](const Memory* root) { return HostBytesOf(*root).Overlaps(bytes); });
  }

  // A command that does not follow the read gets no order with it that the program has not asked for.
  void HandOver(Lock& lock, Command& command) {
    std::vector<Ref<StagedDownload>> followed;
    for (const Ref<StagedDownload>& download : staged_) {
      const bool follows = command.queue && command.queue->context && download->ticket.timeline &&
                           Precedes(lock, download->ticket, command.position);
      if (!MayUse(command, download->destination) && !(follows && MayUseAnyDownload(command))) continue;
      if (download->Open()) NoteSkip(Skip::kDownloadShared);
      if (follows) followed.push_back(download);
    }
    if (!followed.empty()) command.AddStep<HandOverStep>(command, std::move(followed));
  }

  std::optional<Skip> Stage(Lock& lock, Command& command) {
    const Extent destination = command.host[0].Hull();
    if (command.host[0].AllRows() > 1 || PagesWithin(destination).Empty()) return Skip::kDownloadLayout;
    if (const Object* lender = lent_.Find(destination))
      return lender->type == ObjectType::kMapping ? Skip::kDownloadMemory : Skip::kDownloadShared;
    const auto is_in_the_way = [&](const Transfer& other) {
      return other.bytes.Overlaps(destination) && !IsWaited(lock, other.ticket);
    };
    // Until a user event lets the read start, the destination is the program's.
    if (!command.queue || command.position.gated || is_all_shared_ || MayGoBlind() || staged_.size() == kMostStaged ||
        !forgotten_.Idle(lock) || std::any_of(transfers_.begin(), transfers_.end(), is_in_the_way))
      return Skip::kDownloadShared;
    const auto download = MakeRef<StagedDownload>(destination, Describe(command, destination));
    if (!download->Protect(lock)) return Skip::kDownloadMemory;
    staged_.push_back(download);
    command.AddStep<StagingStep>(command, download);
    return download->HasOpenEdges() ? std::optional(Skip::kDownloadEdges) : std::nullopt;
  }

  void Remember(Lock& lock, Transfer transfer) {
    if (transfers_.size() == kMostTransfers)
      std::erase_if(transfers_, [&](const Transfer& old) { return IsWaited(lock, old.ticket); });
    if (transfers_.size() == kMostTransfers) {
      for (const Transfer& old : std::exchange(transfers_, {})) forgotten_.Add(lock, old.ticket);
    }
    transfers_.push_back(std::move(transfer));
  }

  std::vector<Ref<StagedDownload>> staged_;  // Until they have been waited for.
  // Where the driver itself may touch host memory.
  IntervalMap<Object> lent_;
  std::vector<Transfer> transfers_;
  PendingUses forgotten_;
  bool is_all_shared_ = false;
};

}  // namespace

std::unique_ptr<Check> MakeCheck(const Settings& settings) {
  return settings.Detects("host") ? std::make_unique<Downloads>() : nullptr;
}

}  // namespace clsan::downloads
