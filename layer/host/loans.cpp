#include "host/loans.h"

#include <sys/mman.h>

#include <atomic>
#include <list>
#include <unordered_set>
#include "host/lent_ranges.h"
#include "host/snapshot.h"
#include "objects/allocations.h"
#include "objects/damage.h"
#include "runtime/journal.h"
#include "runtime/unchecked.h"
#include "support/immortal.h"
#include "support/text.h"

namespace clsan {

struct Loan {
  Extent range;          // Empty for SVM and USM.
  HostRegion certain{};  // The range has the gaps between rows too, and a driver's padding of an image.
  Ref<Memory> memory{};  // The object that is stored there, or else the other end of the transfer.
  bool is_storage = false;
  bool is_written = false;
  bool ended = false;
  PendingUses uses{};

  // The latest use.
  const char* call = "";
  StackId site = kNoStack;
  Ref<const KernelInfo> kernel{};

  host::Snapshot source{};
  StackId freed = kNoStack;
  Extent unmapped{};  // Pages that have gone back to the system.
  Ref<void> kept{};   // The memory, once the program has freed it.
};

}  // namespace clsan

namespace clsan::host {
namespace {

// Each wait looks at all of them.
constexpr size_t kMostOpen = 1024;

struct Loans {
  std::list<Ref<Loan>> open;  // They end with their commands.
  std::unordered_set<const Loan*> storages;
  size_t snapshots = 0;
  PendingUses forgotten;
  bool watches_uploads = true;
};

Loans& State(Lock& /*lock*/) { return Immortal<Loans>(); }

constinit std::atomic<FreesSeen> frees_seen = FreesSeen::kNone;

std::string User(const Loan& loan) { return loan.kernel ? Cat("kernel ", Quoted(loan.kernel->name)) : loan.call; }

Finding FindingFor(Kind kind, const Loan& loan, std::string message, Site fault) {
  Finding finding = loan.memory ? FindingAbout(kind, *loan.memory) : Finding{.kind = kind};
  finding.message = std::move(message);
  if (loan.kernel) finding.kernels = {loan.kernel->name};
  if (fault.stack != kNoStack) finding.sites.push_back(std::move(fault));
  finding.sites.push_back({loan.kernel ? "launched" : "enqueued", loan.site});
  if (loan.memory) finding.sites.push_back({kCreated, loan.memory->created});
  return finding;
}

std::string Subject(const Loan& loan) {
  if (!loan.is_storage)
    return Cat("the ", loan.range.Size(), "-byte ", loan.is_written ? "destination" : "source", " of a transfer");
  return Cat(loan.range.Empty() ? "" : "the CL_MEM_USE_HOST_PTR storage of ", Mention(*loan.memory));
}

void ReportFreedEarly(const Loan& loan, StackId site) {
  if (Blind()) return;  // It may have waited in a way that clsan cannot see.
  Finding finding =
      FindingFor(Kind::kFreedWhileInUse, loan,
                 Cat(Subject(loan), " was freed before the program had waited for ", User(loan)), {"freed", site});
  finding.details = {"the memory was kept until the command had ended"};
  journal::Raise(std::move(finding));
}

void NoteUser(Loan& loan, Submission& submission, const Launch* launch) {
  loan.call = submission.call.Name();
  loan.site = submission.call.Site();
  if (loan.kernel.get() != (launch ? launch->kernel : nullptr))
    loan.kernel = launch ? launch->kernel->shared_from_this() : nullptr;
}

// The driver keeps a buffer for a pending unmap or migration, and most programs leave one. Nothing keeps SVM or USM.
bool NeedsMemory(const Access& access) {
  using Use = Access::Use;
  return access.TouchesContents() || access.use == Use::kMaps || access.use == Use::kDiscards ||
         (access.memory->IsPointer() && (access.use == Use::kUnmaps || access.use == Use::kMoves));
}

void DropSnapshot(Lock& lock, Loan& loan) {
  if (!loan.source.Empty()) --State(lock).snapshots;
  loan.source = {};
}

void DropSnapshotsIn(Lock& lock, Extent range) {
  if (State(lock).snapshots == 0) return;
  for (const Ref<Loan>& loan : State(lock).open) {
    if (loan->source.Empty() || !loan->range.Overlaps(range)) continue;
    DropSnapshot(lock, *loan);
    NoteSkip(Skip::kUploadNotWatched);
  }
}

bool OpenClMayWrite(Lock& lock, Extent range) {
  Loans& state = State(lock);
  const auto writes = [&](const auto& loan) { return loan->is_written && loan->range.Overlaps(range); };
  return !state.forgotten.Idle(lock) || std::any_of(state.open.begin(), state.open.end(), writes) ||
         std::any_of(state.storages.begin(), state.storages.end(), writes);
}

void WatchSource(Lock& lock, const Submission& submission, const HostRegion& region, Loan& loan) {
  if (submission.position.gated || !State(lock).watches_uploads || Blind()) return NoteSkip(Skip::kUploadNotWatched);
  Snapshot source = Snapshot::Take(lock, region, loan.site, loan.memory.get());
  if (!source.Empty() &&
      (OpenClMayWrite(lock, loan.range) || FindAllocation(lock, reinterpret_cast<void*>(region.start))))
    return NoteSkip(Skip::kUploadNotWatched);
  if (!source.IsWhole()) NoteSkip(Skip::kUploadSampled);
  loan.source = std::move(source);
}

void End(Lock& lock, Loan& loan) {
  loan.ended = true;
  DropSnapshot(lock, loan);
  if (!loan.range.Empty()) RemoveRange(loan.range.begin, &loan);
  loan.kept.reset();
}

void Open(Lock& lock, const Ref<Loan>& loan) {
  Loans& state = State(lock);
  state.open.push_back(loan);
  if (!loan->source.Empty()) ++state.snapshots;
  if (state.open.size() <= kMostOpen) return;
  Loan& oldest = *state.open.front();
  NoteSkip(Skip::kTooManyLoans);
  for (const Ticket& use : oldest.uses.Tickets()) state.forgotten.Add(lock, use);
  if (oldest.kept) new Ref<void>(oldest.kept);  // Nothing will tell when it is safe to free.
  End(lock, oldest);
  state.open.pop_front();
}

size_t LeastBytes(const Memory& memory) {
  const ImageGeometry* image = memory.more->geometry.get();
  if (!image) return memory.size;
  size_t bytes = image->pixel_size;
  for (const size_t pixels : image->extent) bytes *= std::max<size_t>(pixels, 1);
  return std::min<size_t>(bytes, memory.size);
}

bool Touches(const HostRegion& region, Extent pages) {
  for (size_t row = 0; row < region.AllRows(); ++row) {
    if (pages.Overlaps({region.Row(row), region.Row(row) + region.row_bytes})) return true;
  }
  return false;
}

void Lend(const Ref<Loan>& loan) {
  if (frees_seen == FreesSeen::kNone) return NoteSkip(Skip::kFreeNotSeen);
  if (frees_seen == FreesSeen::kNotDelete) NoteSkip(Skip::kDeleteNotSeen);
  EnterRange(loan->range, loan);
}

}  // namespace

void LendStorage(Lock& lock, Memory& memory) {
  const Extent range = memory.more->host_pointer ? Extent{memory.more->host_pointer,
                                                          memory.more->host_pointer + std::max<size_t>(memory.size, 1)}
                                                 : Extent{};
  memory.more.Edit().loan.reset(new Loan{.range = range,
                                         .certain = {range.begin, LeastBytes(memory)},
                                         .memory = memory.Share<Memory>(),
                                         .is_storage = true,
                                         .is_written = true});
  if (range.Empty()) return;
  State(lock).storages.insert(memory.more->loan.get());
  DropSnapshotsIn(lock, range);
  Lend(memory.more->loan);
}

void EndStorage(Lock& lock, Memory& memory) {
  if (!memory.more->loan) return;
  State(lock).storages.erase(memory.more->loan.get());
  const bool matters = !memory.more->loan->range.Empty() || memory.more->loan->kept;
  matters && !memory.more->loan->uses.Idle(lock) ? Open(lock, memory.more->loan) : End(lock, *memory.more->loan);
}

std::vector<Ref<Loan>> PrepareLoans(Lock& lock, Submission& submission) {
  for (const Access& access : submission.accesses) {
    Loan* storage = access.memory->root->more->loan.get();
    if (!storage || storage->freed == kNoStack || !NeedsMemory(access)) continue;
    NoteUser(*storage, submission, access.launch);
    journal::Raise(FindingFor(Kind::kFreedWhileInUse, *storage,
                              Cat(Subject(*storage), " was freed, and then used by ", User(*storage)),
                              {"freed", storage->freed}));
    // So that the program lives to see the rest of the report.
    if (const Extent pages = std::exchange(storage->unmapped, {}); !pages.Empty())
      std::ignore = mmap(reinterpret_cast<void*>(pages.begin), pages.Size(), PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1, 0);
  }

  std::vector<Ref<Loan>> loans;
  for (const HostRegion& region : submission.host) {
    if (region.is_written) DropSnapshotsIn(lock, region.Hull());
    // Another thread may enqueue an upload from there while a blocking download runs, but not without a race of its
    // own.
    if (submission.blocking || !submission.queue) continue;
    Loan& loan =
        *loans.emplace_back(new Loan{.range = region.Hull(), .certain = region, .is_written = region.is_written});
    if (!submission.accesses.empty()) loan.memory = submission.accesses.front().memory->Share<Memory>();
    NoteUser(loan, submission, nullptr);
    if (!region.is_written) WatchSource(lock, submission, region, loan);
  }
  return loans;
}

void StartLoans(Lock& lock, Submission& submission, const std::vector<Ref<Loan>>& loans, const Ticket& ticket) {
  for (const Access& access : submission.accesses) {
    Loan* storage = access.memory->root->more->loan.get();
    if (!storage || !NeedsMemory(access) || submission.blocking) continue;
    const Ref<Memory> svm =
        AnyAllocations() ? FindAllocation(lock, reinterpret_cast<void*>(storage->range.begin)) : nullptr;
    for (Loan* used : {storage, svm ? svm->more->loan.get() : nullptr}) {
      if (!used) continue;
      used->uses.Add(lock, ticket);
      NoteUser(*used, submission, access.launch);
    }
  }
  for (const Ref<Loan>& loan : loans) {
    loan->uses.Add(lock, ticket);
    Lend(loan);
    Open(lock, loan);
  }
}

void ExpectWrites(Lock& lock, Extent range, const Ticket& ticket) {
  DropSnapshotsIn(lock, range);
  if (IsWaited(lock, ticket)) return;
  const Ref<Loan> loan(new Loan{.range = range, .is_written = true});
  loan->uses.Add(lock, ticket);
  Open(lock, loan);
}

void ReturnLoans(Lock& lock) {
  State(lock).open.remove_if([&](const Ref<Loan>& loan) {
    if (!loan->uses.Idle(lock)) return false;
    // Under the Lock, so that no other thread can learn of the end and reuse the memory before it has been compared.
    if (const auto change = loan->source.Empty() || Blind() ? std::nullopt : loan->source.Changes()) {
      Finding finding = FindingFor(
          Kind::kHostMemoryChanged, *loan,
          Cat("the source of a non-blocking ", loan->call, " changed before the program had waited for it"), {});
      finding.details = {Cat(DescribeChange(*change), loan->source.IsWhole() ? "" : " in the sample compared",
                             "; the device may have got either version")};
      journal::Raise(std::move(finding));
    }
    End(lock, *loan);
    return true;
  });
}

void ReturnLoansOf(Lock& lock, const Context& context) {
  for (const Ref<Loan>& loan : State(lock).open) {
    if (loan->memory && loan->memory->context == &context) loan->uses.MarkAllWaited(lock);
  }
  ReturnLoans(lock);
}

void StopWatchingUploads(Lock& lock) {
  State(lock).watches_uploads = false;
  DropSnapshotsIn(lock, {0, SIZE_MAX});
}

void FreeAllocation(Lock& lock, Call& call, Memory& memory, bool call_waits) {
  Loan& loan = *memory.more->loan;
  if (loan.uses.Idle(lock)) return;
  if (!call_waits) ReportFreedEarly(loan, call.Site());
  loan.kept = memory.more->allocation;
}

bool PutOffFree(Call& call, void* block, const std::vector<Ref<Loan>>& loans, void (*release)(void*)) {
  const StackId site = call.Site();
  Lock lock;
  Ref<void> kept;
  for (const Ref<Loan>& loan : loans) {
    // A second free is the allocator's to report.
    if (loan->ended || loan->kept) continue;
    if (!loan->uses.Idle(lock)) ReportFreedEarly(*loan, site);
    if (!kept) kept.reset(block, release);
    DropSnapshot(lock, *loan);
    loan->freed = site;
    loan->kept = kept;
  }
  return kept != nullptr;
}

bool PutOffUnmap(Call& call, Extent pages, const std::vector<Ref<Loan>>& loans, int (*release)(void*, size_t)) {
  const StackId site = call.Site();
  Lock lock;
  Ref<void> kept;
  for (const Ref<Loan>& loan : loans) {
    if (loan->ended || !Touches(loan->certain, pages)) continue;
    DropSnapshot(lock, *loan);
    loan->freed = site;
    // The pages of an idle loan go at once: a correct program may map something else there.
    if (loan->uses.Idle(lock) || Blind()) {
      loan->unmapped = pages;
      continue;
    }
    ReportFreedEarly(*loan, site);
    if (!kept) kept.reset(reinterpret_cast<void*>(pages.begin), [=](void* start) { release(start, pages.Size()); });
    loan->kept = std::make_shared<std::pair<Ref<void>, Ref<void>>>(loan->kept, kept);
  }
  return kept != nullptr;
}

void IgnoreFreesIn(Extent mapped) {
  if (lent_ranges == 0 || mapped.Empty()) return;
  for (const Ref<Loan>& loan : LoansStartingIn(mapped)) RemoveRange(loan->range.begin, loan.get());
}

void SetFreesSeen(FreesSeen seen) { frees_seen = seen; }

void ForgetLoans() {
  ForgetRanges();
  new (&Immortal<Loans>()) Loans();
}

}  // namespace clsan::host
