// Host memory and SVM that is freed, or changed, while OpenCL may still use it.

#include <sys/mman.h>

#include "checks/enable.h"
#include "checks/loans/book.h"
#include "core/flights.h"
#include "core/ledger/allocations.h"
#include "core/plan.h"

namespace clsan::loans {
namespace {

// Of SVM, USM and memory that lives in the program's.
struct StorageLoan : Ref<Loan> {};

// Of a call, from before the driver sees its command.
struct PreparedLoans : absl::InlinedVector<Ref<Loan>, 2> {};

Loan* StorageOf(const Memory& root) {
  const StorageLoan* loan =
      root.IsPointer() || root.storage->host_pointer ? root.attached.Find<StorageLoan>() : nullptr;
  return loan ? loan->get() : nullptr;
}

// The driver keeps a buffer for a pending unmap or migration, and most programs leave one. Nothing keeps SVM or USM.
bool NeedsMemory(const Access& access) {
  using Use = Access::Use;
  return access.TouchesContents() || access.use == Use::kMaps || access.use == Use::kDiscards ||
         (access.memory->IsPointer() && (access.use == Use::kUnmaps || access.use == Use::kMoves));
}

size_t LeastBytes(const Memory& memory) {
  const ImageGeometry* image = memory.storage->geometry.get();
  return image ? std::min<size_t>(image->PackedSize(), memory.size) : memory.size;
}

bool Reaches(const HostRegion& region, Extent pages) {
  for (size_t row = 0; row < region.AllRows(); ++row) {
    if (pages.Overlaps({region.Row(row), region.Row(row) + region.row_bytes})) return true;
  }
  return false;
}

bool IsSurelyInUse(Lock& lock, const Loan& loan) {
  const std::span<const Ticket> signallers = flights::Signallers(lock);
  const std::span<const Ticket> uses = loan.uses.Tickets();
  return std::any_of(uses.rbegin(), uses.rend(), [&](const Ticket& use) {
    const auto tells_of_its_end = [&](const Ticket& signaller) { return Precedes(lock, use, signaller); };
    return !IsWaited(lock, use) && std::none_of(signallers.begin(), signallers.end(), tells_of_its_end);
  });
}

void NoteUses(Lock& lock, const Accesses& accesses, const Ticket& ticket, const char* call, auto site) {
  for (const Access& access : accesses) {
    Loan* storage = StorageOf(*access.memory->root);
    if (!storage || !NeedsMemory(access)) continue;
    const Ref<Memory> svm =
        storage->range.Empty() ? nullptr : FindAllocation(lock, reinterpret_cast<void*>(storage->range.begin));
    for (Loan* used : {storage, svm ? StorageOf(*svm) : nullptr}) {
      if (used && used->uses.Add(lock, ticket)) used->NoteUser(call, site(), access.launch);
    }
  }
}

class Loans : public Check {
 public:
  void Created(Lock& /*lock*/, Object& object) override {
    Memory* memory = As<Memory>(&object);
    if (!memory || memory->IsView() || (!memory->IsPointer() && !memory->storage->host_pointer)) return;
    Loan& loan = *(memory->attached.Get<StorageLoan>() = {MakeRef<Loan>()});
    loan.memory = memory;
    loan.is_storage = loan.is_written = true;
    const uintptr_t start = memory->storage->host_pointer;
    if (start == 0) return;
    loan.range = {start, start + std::max<size_t>(memory->size, 1)};
    loan.certain = {{start, LeastBytes(*memory)}};
    book_.ListAsWritten(loan);
    book_.DropSnapshotsIn(loan.range);
    Book::Lend(loan);
  }

  // Its commands may still be running.
  void Died(Lock& lock, Object& object) override {
    const Memory* memory = As<Memory>(&object);
    const Ref<Loan> loan = memory ? StorageOf(*memory) : nullptr;
    if (!loan) return;
    memory->attached.Get<StorageLoan>().reset();
    !loan->range.Empty() || loan->kept ? book_.Open(lock, *loan) : book_.End(lock, *loan);
  }

  void Submitting(Lock& lock, Command& command) override {
    for (const Access& access : command.accesses) {
      Loan* storage = StorageOf(*access.memory->root);
      if (!storage || storage->freed == kNoStack || !NeedsMemory(access)) continue;
      storage->NoteUser(command.call.Name(), command.call.Site(), access.launch);
      ReportUseAfterFree(*storage);
      // So that the program lives to see the rest of the report.
      if (const Extent pages = std::exchange(storage->unmapped, {}); !pages.Empty())
        std::ignore = mmap(reinterpret_cast<void*>(pages.begin), pages.Size(), PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1, 0);
    }
    if (command.AnyLaunch(&Launch::may_signal_host)) book_.DropSnapshotsIn({0, SIZE_MAX});
    for (const HostRegion& region : command.host) {
      if (region.is_written) book_.DropSnapshotsIn(region.Hull());
      // Another thread may enqueue an upload from there while a blocking download runs, but not without a race of its
      // own.
      if (command.blocking || !command.queue) continue;
      Loan& loan = *command.call.attached.Get<PreparedLoans>().emplace_back(MakeRef<Loan>());
      loan.range = region.Hull();
      loan.certain = region;
      loan.is_written = region.is_written;
      if (!command.accesses.empty() && !command.is_replay) loan.memory = command.accesses.front().memory;
      loan.NoteUser(command.call.Name(), command.call.Site(), nullptr);
      if (!region.is_written) book_.WatchSource(lock, command, loan);
    }
  }

  void Submitted(Lock& lock, Command& command) override {
    if (command.blocking) return;
    NoteUses(lock, command.accesses, command.ticket, command.call.Name(), [&] { return command.call.Site(); });
    if (command.host.empty()) return;
    for (const Ref<Loan>& loan : command.call.attached.Get<PreparedLoans>()) {
      loan->uses.Add(lock, command.ticket);
      Book::Lend(*loan);
      book_.Open(lock, *loan);
    }
  }

  bool IsRoutine(const Plan& plan) const override {
    return std::none_of(plan.roots.begin(), plan.roots.end(), [](const Memory* root) {
      const Loan* storage = StorageOf(*root);
      return storage && storage->freed != kNoStack;
    });
  }

  void Repeated(Lock& lock, const Plan& plan) override {
    NoteUses(lock, plan.accesses, plan.last, plan.call, [&] { return plan.site; });
  }

  void ContextDestroyed(Lock& lock, const Context& context) override { book_.MarkWaitedIn(lock, context); }

  void Forked(Lock& lock) override { book_.Abandon(lock); }

  // OpenCL may write the memory until the map has ended.
  void Mapped(Lock& lock, Mapping& mapping) override {
    book_.DropSnapshotsIn(mapping.HostRange());
    if (IsWaited(lock, mapping.ticket)) return;
    const Ref<Loan> loan = MakeRef<Loan>();
    loan->range = mapping.HostRange();
    loan->is_written = true;
    loan->uses.Add(lock, mapping.ticket);
    book_.Open(lock, *loan);
  }

  void Unmapping(Lock& /*lock*/, Call& /*call*/, Mapping& mapping) override {
    // An image's unmap may write anywhere in its host memory.
    book_.DropSnapshotsIn(mapping.size != 0 ? mapping.HostRange() : Extent{0, SIZE_MAX});
    // The program gives the memory back to the driver, which knows when it may free that.
    if (const Memory& memory = mapping.Target(); !memory.root->storage->host_pointer && !memory.IsPointer())
      UnwatchHostRangesStartingIn(mapping.HostRange());
  }

  void Freeing(Lock& lock, Call& call, Memory& memory, bool call_waits) override {
    Loan& loan = *StorageOf(memory);
    if (loan.uses.Idle(lock)) return;
    if (!call_waits && IsSurelyInUse(lock, loan)) ReportFreedEarly(loan, call.Site());
    loan.kept = memory.storage->allocation;
  }

  bool PutsOff(Call& call, const HostFree& free) override {
    const StackId site = call.Site();
    const bool unmaps = !free.pages.Empty();
    Lock lock;
    std::shared_ptr<void> kept;
    for (const Ref<HostRange>& range : free.ranges) {
      auto* loan = dynamic_cast<Loan*>(range.get());
      // A second free is the allocator's to report.
      if (!loan || loan->ended || (unmaps ? !Reaches(loan->certain, free.pages) : loan->kept != nullptr)) continue;
      book_.DropSnapshot(*loan);
      loan->freed = site;
      const bool is_in_use = IsSurelyInUse(lock, *loan);
      // The pages of an idle loan go at once: a correct program may map something else there.
      if (unmaps && (!is_in_use || Blind())) {
        loan->unmapped = free.pages;
        continue;
      }
      if (is_in_use) ReportFreedEarly(*loan, site);
      if (!kept) kept.reset(this, [release = free.release](void*) { release(); });
      loan->kept = std::make_shared<std::array<std::shared_ptr<void>, 2>>(std::array{loan->kept, kept});
    }
    return kept != nullptr;
  }

  void HostWritesUnseen(Lock& /*lock*/) override { book_.StopWatchingUploads(); }

 private:
  Book book_;
};

}  // namespace

std::unique_ptr<Check> MakeCheck(const Settings& /*settings*/) { return std::make_unique<Loans>(); }

}  // namespace clsan::loans
