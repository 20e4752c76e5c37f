#include "kernel_checks/logbook.h"

#include <algorithm>
#include <cstring>
#include <deque>
#include <set>
#include "kernel_checks/faults.h"
#include "kernel_checks/logbook_layout.h"
#include "objects/ledger.h"
#include "objects/readbacks.h"
#include "runtime/settings.h"
#include "runtime/unchecked.h"

namespace clsan {

struct ContextLogbooks {
  std::list<Ref<Logbook>> open;
  // NVIDIA's driver waits until the device is idle before it frees a buffer, so these are kept.
  std::deque<std::pair<std::vector<Region>, Ref<OwnedBuffer>>> spare;
};

namespace kernel_checks {
namespace {

constexpr size_t kOpenBeforeReading = 32;
constexpr size_t kMostSpare = 1024;

// Checks whose results nobody sees are none.
void NoteUnread(Lock& lock, const Logbook& logbook) {
  if (ledger::Inherited(lock, *logbook.queue->context)) return;
  NoteSkip(Skip::kLogbookUnread, logbook.launches);
  ledger::RunTotals(lock).checked_launches -= logbook.launches;
}

struct LogbookReading : Readback {
  void Abandon(Lock& lock) override { NoteUnread(lock, *logbook); }

  void Conclude(bool succeeded) override {
    Lock lock;
    if (!succeeded) return Abandon(lock);
    if (words[__clsan_log_untraced] != 0) NoteSkip(Skip::kUntracedPointers, logbook->launches);
    if (words[__clsan_log_overflowed] != 0) NoteSkip(Skip::kLogbookFull);
    const bool has_faults = words[__clsan_log_slots + __clsan_slot_key] != 0;
    if (has_faults) return ReportFaults(lock, logbook->facts, words);
    const Context& context = *logbook->queue->context;
    if (!context.Owned() || words[__clsan_log_untraced] != 0) return;
    auto& spare = context.logbooks->spare;
    spare.emplace_back(std::move(logbook->facts.allocations), std::move(logbook->buffer));
    if (spare.size() > kMostSpare) spare.pop_front();
  }

  Ref<Logbook> logbook;
  std::vector<uint32_t> words = std::vector<uint32_t>(__clsan_log_allocations);
};

}  // namespace

Ref<OwnedBuffer> NewLogbookBuffer(const Context& context, const std::vector<Region>& allocations) {
  std::vector<uint32_t> words(__clsan_log_allocations + allocations.size() * sizeof(Region) / sizeof(uint32_t));
  words[__clsan_log_allocation_count] = static_cast<uint32_t>(allocations.size());
  if (!allocations.empty())
    std::memcpy(&words[__clsan_log_allocations], allocations.data(), allocations.size() * sizeof(Region));
  cl_mem buffer = Driver().clCreateBuffer(context.Get(), CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR,
                                          words.size() * sizeof(uint32_t), words.data(), nullptr);
  return buffer ? std::make_shared<OwnedBuffer>(buffer) : nullptr;
}

Ref<Logbook> TakeLogbook(Queue& queue, LaunchFacts facts, bool has_wait_list) {
  Ref<OwnedBuffer> buffer;
  {
    Lock lock;
    Ref<ContextLogbooks>& logbooks = queue.context->logbooks;
    if (!logbooks) logbooks = std::make_shared<ContextLogbooks>();
    // A launch that is held up for ever must not take the findings of earlier ones with it.
    const bool may_be_gated = has_wait_list || queue.timeline->Next(lock).gated;
    size_t left = queue.timeline->InOrder() ? kOpenBeforeReading : 0;
    for (auto entry = logbooks->open.rbegin(); entry != logbooks->open.rend() && left > 0; ++entry, --left) {
      Logbook& open = **entry;
      if (open.in_hand || open.queue.get() != &queue || (may_be_gated && !open.is_gated) || open.facts != facts)
        continue;
      open.in_hand = true;
      return *entry;
    }
    const auto spare = std::find_if(logbooks->spare.rbegin(), logbooks->spare.rend(),
                                    [&](const auto& one) { return one.first == facts.allocations; });
    if (spare != logbooks->spare.rend()) {
      buffer = std::move(spare->second);
      logbooks->spare.erase(std::next(spare).base());
    }
  }
  if (!buffer) buffer = NewLogbookBuffer(*queue.context, facts.allocations);
  if (!buffer) return nullptr;
  const Lock lock;
  return queue.context->logbooks->open.emplace_back(
      new Logbook{std::move(facts), std::move(buffer), queue.Share<Queue>()});
}

void ReturnLogbook(Logbook& logbook, const Ticket& ticket, bool is_gated) {
  {
    const Lock lock;
    std::list<Ref<Logbook>>& open = logbook.queue->context->logbooks->open;
    logbook.in_hand = false;
    if (ticket.timeline) {
      logbook.last_launch = ticket;
      logbook.is_gated = is_gated;
      ++logbook.launches;
    } else if (logbook.launches == 0) {
      std::erase_if(open, [&](const Ref<Logbook>& one) { return one.get() == &logbook; });
    }
    if (open.size() < kOpenBeforeReading || !ticket.timeline) return;
  }
  ReadLogbooks(*logbook.queue);
  CollectReadbacks(Patience::kNone);
}

void ReadLogbooks(Queue& queue) {
  if (!CurrentSettings().kernel_checks) return;
  std::vector<std::unique_ptr<LogbookReading>> readings;
  Ref<Borrow> borrow;
  {
    Lock lock;
    if (!queue.context || !queue.context->logbooks || queue.on_device || ledger::Inherited(lock, *queue.context) ||
        (!queue.Owned() && queue.rare->borrow.expired()))
      return;
    const Position end = queue.timeline->Next(lock, {.follows_all = true});
    if (end.gated) return;
    borrow = BorrowObject(lock, queue);
    queue.context->logbooks->open.remove_if([&](const Ref<Logbook>& logbook) {
      if (logbook->in_hand || (logbook->queue.get() != &queue && logbook->queue->Owned()) ||
          !Precedes(lock, logbook->last_launch, end))
        return false;
      LogbookReading& reading = *readings.emplace_back(std::make_unique<LogbookReading>());
      reading.logbook = logbook;
      reading.subject = logbook.get();
      reading.follows = queue.timeline->Everything(lock);
      reading.weight = reading.words.size() * sizeof(uint32_t);
      return true;
    });
  }
  if (readings.empty()) return;

  const cl_icd_dispatch& cl = Driver();
  cl_event marker = nullptr;
  const bool ordered =
      queue.timeline->InOrder() || cl.clEnqueueMarkerWithWaitList(queue.Get(), 0, nullptr, &marker) == CL_SUCCESS;
  const OwnedEvent launches_done(marker);
  for (const auto& reading : readings) {
    cl_event done = nullptr;
    if (ordered &&
        cl.clEnqueueReadBuffer(queue.Get(), reading->logbook->buffer->Get(), CL_FALSE, 0, reading->weight,
                               reading->words.data(), marker ? 1 : 0, marker ? &marker : nullptr, &done) == CL_SUCCESS)
      reading->done = std::make_shared<OwnedEvent>(done);
  }
  cl.clFlush(queue.Get());
  Lock lock;
  for (auto& reading : readings) reading->done ? AwaitReadback(lock, std::move(reading)) : reading->Abandon(lock);
}

void ReadAllLogbooks() {
  if (!CurrentSettings().kernel_checks) return;
  std::vector<Ref<Object>> owned;
  {
    Lock lock;
    owned = ledger::OwnedObjects(lock);
  }
  for (const Ref<Object>& object : owned) {
    if (Queue* queue = As<Queue>(object.get())) ReadLogbooks(*queue);
  }
}

void DropSpareLogbooks(Context& context) {
  Lock lock;
  if (!context.logbooks) return;
  context.logbooks->spare.clear();
  if (context.Owned() || !context.OwnedQueues().empty()) return;
  context.logbooks->open.remove_if([&](const Ref<Logbook>& logbook) {
    if (!logbook->in_hand) NoteUnread(lock, *logbook);
    return !logbook->in_hand;
  });
}

size_t CountLogbooks(Lock& /*lock*/, const Context& context) {
  return context.logbooks ? context.logbooks->open.size() + context.logbooks->spare.size() : 0;
}

void NoteUnreadLogbooks(Lock& lock) {
  if (!CurrentSettings().kernel_checks) return;
  std::set<const ContextLogbooks*> contexts;
  for (const Ref<Object>& object : ledger::OwnedObjects(lock)) {
    if (object->context && object->context->logbooks) contexts.insert(object->context->logbooks.get());
  }
  for (const ContextLogbooks* logbooks : contexts) {
    for (const Ref<Logbook>& logbook : logbooks->open) NoteUnread(lock, *logbook);
  }
}

}  // namespace kernel_checks

}  // namespace clsan
