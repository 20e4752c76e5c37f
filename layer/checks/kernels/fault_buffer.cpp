#include "checks/kernels/fault_buffer.h"

#include <algorithm>
#include <cstring>
#include <deque>
#include <set>

#include "checks/kernels/fault_buffer_layout.h"
#include "checks/kernels/faults.h"
#include "core/ledger/ledger.h"
#include "core/readbacks.h"
#include "recorder/unchecked.h"

namespace clsan::kernels {

struct ContextFaultBuffers {
  std::list<std::shared_ptr<FaultBuffer>> open;
  // NVIDIA's driver waits until the device is idle before it frees a buffer, so these are kept.
  std::deque<std::pair<std::shared_ptr<const AllocationTable>, std::shared_ptr<OwnedBuffer>>> spare;
};

namespace {

ContextFaultBuffers& FaultBuffersOf(const Context& context) { return context.attached.Get<ContextFaultBuffers>(); }

constexpr size_t kOpenBeforeReading = 32;
constexpr size_t kMostSharingLaunches = 1024;
constexpr size_t kMostSpare = 1024;
constexpr size_t kMostRegionsInStaleSpare = 256;

// Checks whose results nobody sees are none.
void NoteUnread(Lock& lock, const FaultBuffer& fault_buffer) {
  if (ledger::Inherited(lock, *fault_buffer.queue->context)) return;
  NoteSkip(Skip::kFaultBufferUnread, fault_buffer.launches);
  uint64_t& checked = ledger::RunTotals(lock).checked_launches;
  checked -= std::min<uint64_t>(checked, fault_buffer.launches);  // A replay counts once for all of its kernels.
}

struct FaultBufferReading : Readback {
  void Abandon(Lock& lock) override { NoteUnread(lock, *fault_buffer); }

  void Conclude(bool succeeded) override {
    Lock lock;
    if (!succeeded) return Abandon(lock);
    if (words[__clsan_log_untraced] != 0) NoteSkip(Skip::kUntracedPointers, fault_buffer->launches);
    if (words[__clsan_log_overflowed] != 0) NoteSkip(Skip::kFaultBufferFull);
    const bool has_faults = words[__clsan_log_slots + __clsan_slot_key] != 0 || words[__clsan_log_doubts] != 0 ||
                            words[__clsan_log_given_nan] != 0;
    if (has_faults || fault_buffer->reported) return ReportFaults(lock, *fault_buffer, words);
    const Context& context = *fault_buffer->queue->context;
    if (!context.Owned() || words[__clsan_log_untraced] != 0) return;
    auto& spare = FaultBuffersOf(context).spare;
    spare.emplace_back(std::move(fault_buffer->facts.allocations), std::move(fault_buffer->buffer));
    if (spare.size() > kMostSpare) spare.pop_front();
  }

  std::shared_ptr<FaultBuffer> fault_buffer;
  std::vector<uint32_t> words = std::vector<uint32_t>(__clsan_log_allocations);
};

}  // namespace

std::shared_ptr<OwnedBuffer> NewFaultBufferBuffer(const Context& context, const AllocationTable* table) {
  const std::span<const Region> allocations = table ? std::span(table->regions) : std::span<const Region>();
  std::vector<uint32_t> words(__clsan_log_allocations + allocations.size() * sizeof(Region) / sizeof(uint32_t));
  words[__clsan_log_allocation_count] = static_cast<uint32_t>(allocations.size());
  if (!allocations.empty())
    std::memcpy(&words[__clsan_log_allocations], allocations.data(), allocations.size() * sizeof(Region));
  cl_mem buffer = Driver().clCreateBuffer(context.Get(), CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR,
                                          words.size() * sizeof(uint32_t), words.data(), nullptr);
  return buffer ? std::make_shared<OwnedBuffer>(buffer) : nullptr;
}

std::shared_ptr<FaultBuffer> TakeFaultBuffer(Queue& queue, LaunchFacts facts, bool has_wait_list) {
  std::shared_ptr<OwnedBuffer> buffer;
  {
    Lock lock;
    ContextFaultBuffers* fault_buffers = &FaultBuffersOf(*queue.context);
    // A launch that is held up for ever must not take the findings of earlier ones with it.
    const bool may_be_gated = has_wait_list || queue.timeline->Next(lock).gated;
    size_t left = queue.timeline->InOrder() ? kOpenBeforeReading : 0;
    for (auto entry = fault_buffers->open.rbegin(); entry != fault_buffers->open.rend() && left > 0; ++entry, --left) {
      FaultBuffer& open = **entry;
      if (open.in_hand || open.reported || open.queue.get() != &queue || (may_be_gated && !open.is_gated) ||
          open.launches >= kMostSharingLaunches || open.facts != facts)
        continue;
      open.in_hand = true;
      return *entry;
    }
    const auto spare = std::find_if(fault_buffers->spare.rbegin(), fault_buffers->spare.rend(),
                                    [&](const auto& one) { return one.first == facts.allocations; });
    if (spare != fault_buffers->spare.rend()) {
      buffer = std::move(spare->second);
      fault_buffers->spare.erase(std::next(spare).base());
    } else if (facts.allocations) {
      std::erase_if(fault_buffers->spare,
                    [](const auto& one) { return one.first && one.first->regions.size() > kMostRegionsInStaleSpare; });
    }
  }
  if (!buffer) buffer = NewFaultBufferBuffer(*queue.context, facts.allocations.get());
  if (!buffer) return nullptr;
  const Lock lock;
  return FaultBuffersOf(*queue.context).open.emplace_back(new FaultBuffer{std::move(facts), std::move(buffer), &queue});
}

void ReturnFaultBuffer(FaultBuffer& fault_buffer, const Ticket& ticket, bool is_gated) {
  {
    const Lock lock;
    std::list<std::shared_ptr<FaultBuffer>>& open = FaultBuffersOf(*fault_buffer.queue->context).open;
    fault_buffer.in_hand = false;
    if (ticket.timeline) {
      fault_buffer.last_launch = ticket;
      fault_buffer.is_gated = is_gated;
      ++fault_buffer.launches;
    } else if (fault_buffer.launches == 0) {
      std::erase_if(open, [&](const std::shared_ptr<FaultBuffer>& one) { return one.get() == &fault_buffer; });
    }
    if (open.size() < kOpenBeforeReading || !ticket.timeline) return;
  }
  ReadFaultBuffers(*fault_buffer.queue);
  CollectReadbacks(Patience::kNone);
}

void AwaitReplay(Lock& /*lock*/, const FaultBuffer& recorded, const Command& replay) {
  std::list<std::shared_ptr<FaultBuffer>>& open = FaultBuffersOf(*replay.queue->context).open;
  auto entry = std::find_if(open.begin(), open.end(), [&](const std::shared_ptr<FaultBuffer>& one) {
    return one->buffer == recorded.buffer && one->queue.get() == replay.queue;
  });
  if (entry == open.end()) entry = open.insert(entry, std::make_shared<FaultBuffer>(recorded));
  FaultBuffer& due = **entry;
  due.queue = replay.queue;
  due.last_launch = replay.ticket;
  due.in_hand = false;
  ++due.launches;
}

void ReadFaultBuffers(Queue& queue) {
  std::vector<std::unique_ptr<FaultBufferReading>> readings;
  std::shared_ptr<Borrow> borrow;
  {
    Lock lock;
    if (!queue.context || queue.on_device || ledger::Inherited(lock, *queue.context) ||
        (!queue.Owned() && queue.ownership->borrow.expired()))
      return;
    const Position end = queue.timeline->Next(lock, {.follows_all = true});
    if (end.gated) return;
    borrow = BorrowObject(lock, queue);
    FaultBuffersOf(*queue.context).open.remove_if([&](const std::shared_ptr<FaultBuffer>& fault_buffer) {
      if (fault_buffer->in_hand || (fault_buffer->queue.get() != &queue && fault_buffer->queue->Owned()) ||
          !Precedes(lock, fault_buffer->last_launch, end))
        return false;
      FaultBufferReading& reading = *readings.emplace_back(std::make_unique<FaultBufferReading>());
      reading.fault_buffer = fault_buffer;
      reading.subject = fault_buffer.get();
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
        cl.clEnqueueReadBuffer(queue.Get(), reading->fault_buffer->buffer->Get(), CL_FALSE, 0, reading->weight,
                               reading->words.data(), marker ? 1 : 0, marker ? &marker : nullptr, &done) == CL_SUCCESS)
      reading->done = std::make_shared<OwnedEvent>(done);
  }
  cl.clFlush(queue.Get());
  Lock lock;
  for (auto& reading : readings) reading->done ? AwaitReadback(lock, std::move(reading)) : reading->Abandon(lock);
}

void ReadAllFaultBuffers() {
  std::vector<Ref<Object>> owned;
  {
    Lock lock;
    owned = ledger::OwnedObjects(lock);
  }
  for (const Ref<Object>& object : owned) {
    if (Queue* queue = As<Queue>(object.get())) ReadFaultBuffers(*queue);
  }
}

void DropSpareFaultBuffers(Context& context) {
  Lock lock;

  FaultBuffersOf(context).spare.clear();
  const auto can_read = [](const Queue* queue) { return queue->Owned() && !queue->on_device; };
  if (context.Owned() || std::any_of(context.queues.begin(), context.queues.end(), can_read)) return;
  FaultBuffersOf(context).open.remove_if([&](const std::shared_ptr<FaultBuffer>& fault_buffer) {
    if (!fault_buffer->in_hand) NoteUnread(lock, *fault_buffer);
    return !fault_buffer->in_hand;
  });
}

size_t CountFaultBuffers(Lock& /*lock*/, const Context& context) {
  return FaultBuffersOf(context).open.size() + FaultBuffersOf(context).spare.size();
}

void NoteUnreadFaultBuffers(Lock& lock) {
  std::set<const ContextFaultBuffers*> contexts;
  for (const Ref<Object>& object : ledger::OwnedObjects(lock)) {
    if (object->context) contexts.insert(&FaultBuffersOf(*object->context));
  }
  for (const ContextFaultBuffers* fault_buffers : contexts) {
    for (const std::shared_ptr<FaultBuffer>& fault_buffer : fault_buffers->open) NoteUnread(lock, *fault_buffer);
  }
}

}  // namespace clsan::kernels
