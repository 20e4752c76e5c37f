#include "checks/kernels/detectors/shadow_buffer.h"

#include <algorithm>

namespace clsan::kernels {

namespace {

constexpr size_t kMostScratchBuffers = 64;

// Of a context.
struct Tally {
  std::atomic<size_t> count = 0;
  std::atomic<uint64_t> bytes = 0;
};
struct Scratch : std::vector<std::shared_ptr<ShadowBuffer>> {};

bool EnqueueBefore(Command& command, auto enqueue) {
  cl_event done = nullptr;
  const WaitList list = command.wait_list;
  if (enqueue(command.queue->Get(), list.count, list.events, command.queue->timeline->InOrder() ? nullptr : &done) !=
      CL_SUCCESS)
    return false;
  if (done) command.AlsoWaitFor(std::make_shared<OwnedEvent>(done));
  return true;
}

}  // namespace

uint64_t ShadowBuffer::Room(Lock& /*lock*/, const Context& context) {
  const uint64_t memory = context.limits.memory;
  const uint64_t allowed =
      std::min(memory / 4, memory / 8 * 7 - std::min<uint64_t>(context.allocated_bytes, memory / 8 * 7));
  return std::min(context.limits.largest_allocation,
                  allowed - std::min<uint64_t>(allowed, context.attached.Get<Tally>().bytes));
}

std::shared_ptr<ShadowBuffer> ShadowBuffer::Make(Context& context, size_t size, const void* contents) {
  cl_mem buffer = Driver().clCreateBuffer(context.Get(), CL_MEM_READ_WRITE | (contents ? CL_MEM_COPY_HOST_PTR : 0),
                                          size, const_cast<void*>(contents), nullptr);
  return buffer ? std::make_shared<ShadowBuffer>(context, buffer, size) : nullptr;
}

size_t ShadowBuffer::Count(const Context& context) { return context.attached.Get<Tally>().count; }

ShadowBuffer::ShadowBuffer(Context& context, cl_mem buffer, size_t size)
    : size(size), context_(&context), buffer_(buffer) {
  ++context.attached.Get<Tally>().count;
  context.attached.Get<Tally>().bytes += size;
}

ShadowBuffer::~ShadowBuffer() {
  --context_->attached.Get<Tally>().count;
  context_->attached.Get<Tally>().bytes -= size;
}

bool ShadowBuffer::IsFreeFor(Lock& lock, const Command& command) const {
  return !in_hand && Precedes(lock, last_use, command.position);
}

bool ShadowBuffer::Clear(Command& command, Extent extent) const {
  const cl_ulong zero = 0;
  const size_t pattern_size = (extent.begin | extent.end) % sizeof zero == 0 ? sizeof zero : 1;
  return extent.Empty() || EnqueueBefore(command, [&](cl_command_queue queue, auto... order) {
           return Driver().clEnqueueFillBuffer(queue, Get(), &zero, pattern_size, extent.begin, extent.Size(),
                                               order...);
         });
}

bool ShadowBuffer::CopyTo(Command& command, Extent extent, const ShadowBuffer& other, size_t offset) const {
  return EnqueueBefore(command, [&](cl_command_queue queue, auto... order) {
    return Driver().clEnqueueCopyBuffer(queue, Get(), other.Get(), extent.begin, offset, extent.Size(), order...);
  });
}

std::shared_ptr<ShadowBuffer> BorrowScratch(const Command& command, uint64_t wanted) {
  constexpr uint64_t kPage = 4096;
  Context& context = *command.queue->context;
  {
    Lock lock;
    Scratch& idle = context.attached.Get<Scratch>();
    const auto is_free = [&](const auto& one) { return one->IsFreeFor(lock, command); };
    const auto found = std::find_if(idle.begin(), idle.end(), [&](const auto& one) {
      return is_free(one) && one->size >= std::min(wanted, std::min(one->size + ShadowBuffer::Room(lock, context),
                                                                    context.limits.largest_allocation) /
                                                               kPage * kPage);
    });
    if (found != idle.end()) {
      std::shared_ptr<ShadowBuffer> scratch = std::move(*found);
      idle.erase(found);
      return scratch;
    }
    std::erase_if(idle, is_free);
    // Those of launches that are under way count, or a program that runs far ahead of its device would have no limit.
    wanted = idle.size() >= kMostScratchBuffers
                 ? 0
                 : std::min(wanted + kPage - 1, ShadowBuffer::Room(lock, context)) / kPage * kPage;
  }
  return wanted == 0 ? nullptr : ShadowBuffer::Make(context, wanted, nullptr);
}

void ReturnScratch(Lock& /*lock*/, const Command& command, std::shared_ptr<ShadowBuffer> scratch) {
  // It would keep a context alive that the program has let go.
  if (!command.queue->context->Owned()) return;
  scratch->in_hand = false;
  scratch->last_use = command.ticket;
  command.queue->context->attached.Get<Scratch>().push_back(std::move(scratch));
}

void DropScratch(Lock& /*lock*/, const Context& context) { context.attached.Get<Scratch>().clear(); }

}  // namespace clsan::kernels
