#include "intercept/pointer_handlers.h"

#include "core/ledger/allocations.h"
#include "core/ledger/ledger.h"
#include "core/ledger/misuse.h"
#include "core/padding/padding.h"
#include "intercept/map_handlers.h"
#include "recorder/unchecked.h"

namespace clsan {
namespace {

// What a free was given.
struct Freed {
  Ref<Memory> memory;  // Null if clsan never saw it allocated.
  bool refused = false;
};

// Once the driver has had it back the address may be other memory, so this is only for what must be SVM or USM.
Ref<Memory> FindEvenIfGone(Lock& lock, const void* pointer) {
  if (Ref<Memory> memory = FindAllocation(lock, pointer); memory || Blind()) return memory;
  Memory* last = As<Memory>(ledger::Find(lock, pointer).get());
  return last && last->IsPointer() ? last : nullptr;
}

Freed ResolveFreed(Lock& lock, Call& call, void* pointer) {
  const Ref<Memory> memory = FindEvenIfGone(lock, pointer);
  if (!memory || GaveUp()) return {};
  if (memory->handle != pointer) {
    ReportInteriorFree(lock, *memory, OffsetIn(*memory, pointer), call.Name(), call.Site());
  } else if (!memory->Owned()) {
    ReportOverRelease(lock, *memory, call.Name(), call.Site());
  }
  return {memory, memory->handle != pointer || !memory->Owned()};
}

// The driver's own free may come later, so the wait that the program counts on is made here.
void WaitForUses(const void* pointer) {
  std::vector<std::tuple<Ref<Queue>, std::shared_ptr<Borrow>, Ticket>> busy;
  {
    Lock lock;
    const Ref<Memory> memory = FindAllocation(lock, pointer);
    if (!memory || !memory->context || memory->usage->pending.Idle(lock)) return;
    std::unordered_map<const Timeline*, Queue*> queues;
    for (Queue* queue : memory->context->queues) queues[queue->timeline.get()] = queue;
    for (const Ticket& use : memory->usage->pending.Tickets()) {
      Queue* queue = queues[use.timeline.get()];
      if (queue && queue->Owned() && !queue->timeline->Next(lock).gated)
        busy.emplace_back(queue, BorrowObject(lock, *queue), use);
    }
  }
  for (const auto& [queue, borrow, use] : busy) {
    queue->AwaitFlushedCommands();
    Driver().clFinish(queue->Get());
    Lock lock;
    MarkWaited(lock, use);
    NoteWait(lock);
  }
}

struct FreeNotice {
  handlers::FreeCallback callback;
  void* data;
  CallbackHold hold;
  VectorClock predecessors;
};

void CL_CALLBACK RunFreeCallback(cl_command_queue queue, cl_uint count, void** pointers, void* pending) {
  const std::unique_ptr<FreeNotice> notice(static_cast<FreeNotice*>(pending));
  {
    // The program chose when this command runs, and so has waited for what it frees.
    Lock lock;
    notice->predecessors.MarkWaited(lock);
    for (void* pointer : std::span(pointers, count)) {
      if (const Ref<Memory> memory = FindAllocation(lock, pointer)) memory->usage->pending.MarkAllWaited(lock);
    }
    NoteWait(lock);
  }
  const CallbackScope scope;
  notice->callback(queue, count, pointers, notice->data);
}

}  // namespace

void* AllocatePointer(Call& call, cl_context context, ObjectType type, cl_mem_flags flags, size_t size,
                      size_t alignment, absl::FunctionRef<void*(size_t)> forward) {
  const auto memory = MakeRef<Memory>(type);
  memory->flags = flags;
  memory->size = size;
  memory->context = call.Find<Context>(context);
  MakeRoom(memory->context, size);
  const std::string_view function = call.Name();
  memory->moves_when_read =
      function.starts_with("clShared") && memory->context && memory->context->profile.reads_move_shared_usm;
  // Which of the device's types of SVM it is, and so how its bands could be reached, is not known.
  memory->foreign = function.ends_with("WithPropertiesKHR");
  const char* copy = type == ObjectType::kUsm    ? "clEnqueueMemcpyINTEL"
                     : function.ends_with("ARM") ? "clEnqueueSVMMemcpyARM"
                                                 : nullptr;
  void* pointer = nullptr;
  for (Check* check : Checks()) {
    if (!pointer) pointer = check->Allocate(memory, alignment, copy, forward);
  }
  if (!pointer) pointer = forward(size);
  if (!pointer) return nullptr;
  TrackCreated(call, memory, pointer);
  Lock lock;
  if (!memory->storage->allocation)
    memory->storage.Edit().allocation = std::make_shared<Allocation>(lock, memory, pointer, /*padded=*/false);
  return pointer;
}

cl_int FreePointer(Call& call, void* pointer, bool waits, const std::function<cl_int(void*)>& release) {
  const StackId site = call.Site();
  if (waits) WaitForUses(pointer);
  {
    Lock lock;
    const auto [memory, refused] = ResolveFreed(lock, call, pointer);
    if (refused) return CL_INVALID_VALUE;
    if (memory) {
      const std::shared_ptr<Allocation> allocation = memory->storage->allocation;
      const uint64_t pinned_bytes = PinnedBytes(*memory);
      // The driver needs the context to free it.
      allocation->free = [release, borrow = memory->context ? BorrowObject(lock, *memory->context)
                                                            : nullptr](void* base) { release(base); };
      TellChecks<&Check::Freeing>(lock, call, *memory, waits);
      DropMaps(lock, *memory);
      ledger::Release(lock, *memory, site);
      if (CanLinger(lock, *memory, pinned_bytes))
        memory->context->quarantine.Admit(lock, *memory, pinned_bytes, [allocation] {});
      return CL_SUCCESS;
    }
  }
  return release(pointer);
}

Memory* ResolvePointer(Call& call, const void* pointer, bool may_be_host) {
  if (!AnyAllocations()) return nullptr;
  Lock lock;
  Ref<Memory> memory = may_be_host ? FindAllocation(lock, pointer) : FindEvenIfGone(lock, pointer);
  return memory && !memory->may_linger && !GaveUp() && call.Use(lock, memory) ? memory.get() : nullptr;
}

cl_int QueryAllocation(const void*& pointer, cl_uint name, void* value, absl::FunctionRef<cl_int()> forward) {
  Ref<Memory> memory;
  {
    Lock lock;
    memory = FindAllocation(lock, pointer);
  }
  // Programs ask in order to learn whether a pointer is USM at all, so one that is freed or past the end is no fault.
  static constexpr char kNotUsm = 0;
  if (memory && (memory->Dead() || OffsetIn(*memory, pointer) == memory->size)) {
    pointer = &kNotUsm;
    memory.reset();
  }
  const cl_int error = forward();
  if (error != CL_SUCCESS || !value || !memory) return error;
  // A driver may describe the other family's memory too, or answer with zeros. Both families use these two names.
  if (name == CL_MEM_ALLOC_BASE_PTR_INTEL && *static_cast<void**>(value)) *static_cast<void**>(value) = memory->handle;
  if (name == CL_MEM_ALLOC_SIZE_INTEL && *static_cast<size_t*>(value) != 0) *static_cast<size_t*>(value) = memory->size;
  return error;
}

namespace handlers {

void* AllocateSvm(CLSAN_CALL(clSVMAlloc)& call, cl_context context, cl_svm_mem_flags flags, size_t size,
                  cl_uint alignment) {
  return AllocatePointer(call, context, ObjectType::kSvm, flags, size, alignment,
                         [&](size_t bytes) { return call.Next()(context, flags, bytes, alignment); });
}

void FreeSvm(CLSAN_CALL(clSVMFree)& call, cl_context context, void* pointer) {
  FreePointer(call, pointer, /*waits=*/false, [next = call.Next(), context](void* base) {
    next(context, base);
    return CL_SUCCESS;
  });
}

cl_int EnqueueFree(CLSAN_CALL(clEnqueueSVMFree)& call, cl_command_queue, cl_uint count, void** pointers,
                   FreeCallback callback, void* data, cl_uint, const cl_event*, cl_event*) {
  ApiCommand command(call);
  if (count == 0 || !pointers) return command.Submit(call);
  if (callback) {
    std::unique_ptr<FreeNotice> notice(
        new FreeNotice{callback, data, CallbackHold(command.queue), Predecessors(command)});
    std::get<3>(call.arguments) = RunFreeCallback;
    std::get<4>(call.arguments) = notice.get();
    const cl_int error = command.Submit(call);
    if (error == CL_SUCCESS) std::ignore = notice.release();
    return error;
  }

  const StackId site = call.Site();
  std::vector<void*> bases(pointers, pointers + count);
  {
    std::unordered_set<const Memory*> listed;
    Lock lock;
    for (void*& pointer : bases) {
      const auto [memory, refused] = ResolveFreed(lock, call, pointer);
      if (refused) return CL_INVALID_VALUE;
      if (!memory) continue;
      if (!listed.insert(memory.get()).second) {
        ReportOverRelease(lock, *memory, call.Name(), site);
        return CL_INVALID_VALUE;
      }
      pointer = memory->storage->allocation->Base();
      call.Use(lock, memory);
      command.accesses.push_back(Access::Of(*memory, Access::Use::kFrees));
    }
  }
  std::get<2>(call.arguments) = bases.data();
  const cl_int error = command.Submit(call);
  if (error != CL_SUCCESS) return error;
  Lock lock;
  for (const Access& access : command.accesses) {
    if (!access.memory->Owned()) continue;
    DropMaps(lock, *access.memory);
    access.memory->storage->allocation->LeaveToDriver(lock);
    ledger::Release(lock, *access.memory, site);
    access.memory->may_linger = command.position.gated;
  }
  return error;
}

}  // namespace handlers

}  // namespace clsan
