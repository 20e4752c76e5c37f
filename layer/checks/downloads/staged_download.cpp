#include "checks/downloads/staged_download.h"

#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include <charconv>
#include <fstream>
#include <mutex>

#include "processor/processor.h"
#include "recorder/recorder.h"
#include "stacks/stacks.h"
#include "support/own_stack.h"
#include "support/text.h"

namespace clsan::downloads {
namespace {

size_t PageBytes() { return static_cast<size_t>(getpagesize()); }

// Under the mutex.
struct Protected {
  // Other threads may have faulted there too, and have only to try again. A fault that stays is the program's own.
  struct Opened {
    Extent pages;
    int tries_left = 0;
  };

  std::vector<Ref<StagedDownload>> downloads;
  std::array<Opened, 16> lately_opened;
  size_t openings = 0;
};

SpinMutex& OwnMutex() { return Mutex(MutexRank::kDownloads); }

bool IsOrdinaryMemory(Extent pages) {
  const auto stack = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  std::ifstream maps("/proc/self/maps");
  for (std::string line; !pages.Empty() && std::getline(maps, line);) {
    Extent area;
    const char* const end = line.data() + line.size();
    const char* rest = std::from_chars(line.data(), end, area.begin, 16).ptr;
    rest = std::from_chars(std::min(rest + 1, end), end, area.end, 16).ptr;
    if (area.end <= pages.begin) continue;
    if (area.begin > pages.begin || !std::string_view(rest, end).starts_with(" rw-p") || line.ends_with("[stack]") ||
        area.Overlaps({stack, stack + 1}))
      return false;
    pages.begin = area.end;
  }
  return pages.Empty();
}

// A large block of the C library's has pages of its own, with only its header in front. Its first elements are the ones
// that programs look at, and no system call is given the header.
bool StartsMappedBlock(uintptr_t address) {
  constexpr size_t kIsMapped = 2;
  std::array<size_t, 2> header{};
  const iovec to{header.data(), sizeof header};
  const iovec from{reinterpret_cast<void*>(address - sizeof header), sizeof header};
  return address % PageBytes() == sizeof header && process_vm_readv(getpid(), &to, 1, &from, 1, 0) == sizeof header &&
         header[0] == 0 && header[1] > PageBytes() && header[1] % PageBytes() == kIsMapped;
}

bool SetProtection(Extent pages, int protection) {
  return mprotect(reinterpret_cast<void*>(pages.begin), pages.Size(), protection) == 0;
}

}  // namespace

Extent PagesWithin(Extent bytes) {
  const size_t page = PageBytes();
  return {(bytes.begin + (StartsMappedBlock(bytes.begin) ? 0 : page - 1)) / page * page, bytes.end / page * page};
}

// The block starts at the same place in a page, since a driver may choose its way by the alignment.
StagedDownload::StagedDownload(Extent destination, Finding finding)
    : destination(destination),
      pages_(PagesWithin(destination)),
      block_(new (std::nothrow) char[destination.Size() + PageBytes()]),
      block_start_(reinterpret_cast<uintptr_t>(block_.get()) +
                   (destination.begin - reinterpret_cast<uintptr_t>(block_.get())) % PageBytes()),
      finding_(std::move(finding)) {}

bool StagedDownload::Protect(Lock& /*lock*/) {
  if (!block_ || !IsOrdinaryMemory(pages_) || !PutInFront(SIGSEGV, OnFault)) return false;
  const std::lock_guard lock(OwnMutex());
  Immortal<Protected>().downloads.emplace_back(this);
  is_protected_ = true;
  if (!SetProtection(pages_, PROT_NONE)) OpenPages();
  return is_protected_;
}

void StagedDownload::OpenPages() {
  if (!std::exchange(is_protected_, false)) return;
  SetProtection(pages_, PROT_READ | PROT_WRITE);
  Protected& all = Immortal<Protected>();
  all.lately_opened[all.openings++ % all.lately_opened.size()] = {pages_, 1024};
  std::erase(all.downloads, Ref<StagedDownload>(this));
}

void StagedDownload::Deliver() {
  const auto copy = [&](Extent part) {
    part.begin = std::max(part.begin, destination.begin);
    if (part.Empty()) return;
    std::memcpy(reinterpret_cast<void*>(part.begin), reinterpret_cast<void*>(part.begin + Shift()), part.Size());
  };
  // The edges go at once: a program that polls its last element would never see it change.
  if (has_ended_ && !std::exchange(has_edges_, true)) {
    copy({destination.begin, pages_.begin});
    copy({pages_.end, destination.end});
  }
  if (has_ended_ && !is_protected_ && !std::exchange(has_pages_, true)) copy(pages_);
}

void StagedDownload::Update(absl::FunctionRef<void()> change) {
  SharedEvent due;
  {
    const std::lock_guard lock(OwnMutex());
    change();
    Deliver();
    if (has_pages_) due = std::move(delivery_);
  }
  if (due) AfterUnlock([due] { Driver().clSetUserEventStatus(due->Get(), CL_COMPLETE); });
}

bool StagedDownload::Open() {
  bool was_protected = false;
  Update([&] {
    was_protected = is_protected_;
    OpenPages();
  });
  return was_protected;
}

void StagedDownload::Ended() {
  Update([&] { has_ended_ = true; });
}

void StagedDownload::Waited() {
  Update([&] {
    has_ended_ = true;
    OpenPages();
  });
}

void StagedDownload::Discard() {
  Update([&] {
    has_edges_ = has_pages_ = true;
    OpenPages();
  });
}

SharedEvent StagedDownload::Delivery(cl_context context) {
  SharedEvent delivery;
  bool needs_event = false;
  const auto look = [&] {
    delivery = has_ended_ || has_pages_ ? nullptr : delivery_;
    needs_event = !has_ended_ && !has_pages_ && !delivery_;
  };
  Update([&] {
    OpenPages();
    look();
  });
  if (!needs_event) return delivery;
  SharedEvent made = std::make_shared<OwnedEvent>(Driver().clCreateUserEvent(context, nullptr));
  if (!made->Get()) return nullptr;
  Update([&] {
    look();
    if (needs_event) delivery = delivery_ = made;
  });
  // NVIDIA's driver hangs once a user event has been released that was never set.
  if (!needs_event) Driver().clSetUserEventStatus(made->Get(), CL_COMPLETE);
  return delivery;
}

// It never waits for the read, which may be behind a user event.
bool StagedDownload::OnFault(int /*signal*/, siginfo_t* info, void* context, SignalStage stage) {
  if (stage == SignalStage::kAfterHandler || info->si_code != SEGV_ACCERR || OwnMutex().HeldByThisThread())
    return false;
  const auto address = reinterpret_cast<uintptr_t>(info->si_addr);
  const Extent byte{address, address + 1};
  Ref<StagedDownload> touched;
  {
    const std::lock_guard lock(OwnMutex());
    Protected& all = Immortal<Protected>();
    for (const Ref<StagedDownload>& download : all.downloads) {
      if (download->pages_.Overlaps(byte)) touched = download;
    }
    if (!touched) {
      return std::any_of(all.lately_opened.begin(), all.lately_opened.end(), [&](Protected::Opened& opened) {
        return opened.pages.Overlaps(byte) && opened.tries_left > 0 && opened.tries_left-- != 0;
      });
    }
    touched->OpenPages();
    touched->Deliver();
  }
  if (HoldsAnyMutex() || Blind() || !touched->destination.Overlaps(byte)) return NoteSkip(Skip::kDownloadEdges), true;
  try {
    OnOwnStack([&] { touched->ReportTouch(address, *static_cast<const ucontext_t*>(context)); });
  } catch (const std::exception&) {
    GiveUp();
  }
  return true;
}

void StagedDownload::ReportTouch(uintptr_t address, const ucontext_t& context) const {
  const std::optional<bool> writes = processor::IsWriteFault(context);
  Finding finding = finding_;
  finding.message = Cat("the program ", !writes ? "used" : *writes ? "wrote to" : "read", " ", finding.message);
  finding.details = {Cat("first at byte ", address - destination.begin)};
  finding.sites.insert(finding.sites.begin(),
                       {!writes   ? "used"
                        : *writes ? "written"
                                  : "read",
                        CaptureInterruptedStack("(host code)", processor::InterruptedInstruction(context))});
  recorder::Raise(std::move(finding));
}

}  // namespace clsan::downloads
