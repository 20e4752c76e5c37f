#include "intercept/lifetime_handlers.h"

#include "guards/padding.h"
#include "guards/schedule.h"
#include "guards/siblings.h"
#include "host/loans.h"
#include "intercept/command.h"
#include "kernel_checks/logbook.h"
#include "objects/ledger.h"
#include "objects/misuse.h"
#include "objects/stranded.h"
#include "runtime/journal.h"
#include "runtime/unchecked.h"

namespace clsan {

bool CanLinger(Lock& lock, Object& object, uint64_t pinned_bytes) {
  const Context* context = object.context;
  if (!object.Dead() || !context || !context->Owned() || ledger::Inherited(lock, object)) return false;
  if (context->awaited_destructors > 0 || context->MemoryIsShort(0) || pinned_bytes > Quarantine::kMostBytes / 2)
    return false;
  // It would keep its owner too.
  for (const Object* kept = &object; kept != context; kept = kept->owner.get()) {
    if (kept->end_is_observable) return false;
  }
  // Releasing a queue flushes it, and some drivers then wait for it.
  Queue* queue = As<Queue>(&object);
  return !queue || (!queue->on_device && IsWaited(lock, queue->timeline->Everything(lock)));
}

void TrackCreated(Call& call, const Ref<Object>& object, void* handle) {
  object->handle = handle;
  object->created = call.Site();
  for (const Ref<Object>& named : call.Objects()) {
    if (named->type == ObjectType::kSubDevice) {
      object->rare.Edit().also_keeps.push_back(named);
    } else if (!object->owner) {
      object->owner = named;
    }
  }
  Lock lock;
  ledger::Track(lock, object);
  Memory* memory = As<Memory>(object.get());
  if (!memory) return;
  if (memory->type == ObjectType::kSubBuffer) ++memory->root->more.Edit().sub_buffers;
  if (memory->type == ObjectType::kBuffer || memory->IsPointer()) guards::CountBuffer(lock, *memory);
  if (memory->over_alias) ++memory->root->more.Edit().aliased_images;
  if (memory->IsView()) return;
  // The host can write SVM and USM unseen.
  if (memory->foreign || memory->IsPointer() || memory->type == ObjectType::kPipe ||
      (memory->flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)))
    memory->usage.written = memory->InRoot();
  if (memory->IsPointer() || memory->more->host_pointer) host::LendStorage(lock, *memory);
  if (!memory->context) return;
  memory->context->allocated_bytes += memory->size;
  memory->context->live_pointers += memory->IsPointer() ? 1 : 0;
}

void OnDeath(Lock& lock, Object& object) {
  Context* context = object.context;
  Memory* memory = As<Memory>(&object);
  if (memory) host::EndStorage(lock, *memory);
  if (!context) return;
  if (memory && memory->over_alias) --memory->root->more.Edit().aliased_images;
  if (memory && memory->type == ObjectType::kSubBuffer) --memory->root->more.Edit().sub_buffers;
  if (memory && !memory->IsView()) {
    context->allocated_bytes -= memory->size;
    context->live_pointers -= memory->IsPointer() ? 1 : 0;
    guards::Retire(lock, *memory);
  }
  // Whatever lingers might keep it: a kernel its program, an event or a view its memory.
  if (object.end_is_observable || (memory && memory->size > Quarantine::kMostBytes / 2))
    context->quarantine.Drain(lock);
  if (memory && memory->awaits_destructor) ++context->awaited_destructors;
}

void GiveBackEverything(Context& context) {
  {
    Lock lock;
    context.quarantine.Drain(lock);
  }
  guards::Settle(context);
  kernel_checks::DropSpareLogbooks(context);
}

void MakeRoom(Context* context, uint64_t size) {
  const auto is_short = [&] {
    const Lock lock;
    return context->MemoryIsShort(size);
  };
  if (context && is_short()) GiveBackEverything(*context);
}

CallbackHold::CallbackHold(Object* object) {
  if (!object) return;
  object_ = object->shared_from_this();
  Lock lock;
  ledger::Hold(lock, *object);
}

CallbackHold::~CallbackHold() {
  if (!object_) return;
  Lock lock;
  ledger::Unhold(lock, *object_, OnDeath);
}

cl_int RetainObject(Call& call, Object* object, FunctionRef<cl_int()> forward) {
  const cl_int error = forward();
  if (error != CL_SUCCESS || !object) return error;
  const StackId site = call.Site();
  Lock lock;
  ledger::Retain(lock, *object, site);
  return error;
}

cl_int ReleaseObject(Call& call, Object* object, FunctionRef<cl_int()> forward, std::function<void()> release) {
  if (!object || GaveUp()) return forward();
  const StackId site = call.Site();
  Queue* queue = As<Queue>(object);
  Ref<Borrow> borrow;
  bool last = false;
  bool give_back = false;
  bool is_nested = false;
  {
    // Before the driver hears of it: another thread may get the same address at once.
    Lock lock;
    if (!object->Owned()) {
      ReportOverRelease(lock, *object, call.Name(), site);
      return InvalidHandleError(HandleTypeOf(object->type));
    }
    const Memory* memory = As<Memory>(object);
    const uint64_t pinned_bytes = memory ? guards::PinnedBytes(*memory) : 0;
    last = object->references == 1;
    is_nested = last && memory && (memory->more->parent_borrow || memory->more->siblings);
    if (is_nested) {
      release = [inner = std::move(release), parent = memory->more->parent_borrow, siblings = memory->more->siblings] {
        siblings ? siblings->Then(inner) : inner();
      };
    }
    borrow = queue && last ? BorrowObject(lock, *object) : object->rare->borrow.lock();
    ledger::Release(lock, *object, site, OnDeath);
    if (const Event* event = As<Event>(object); event && last) {
      if (auto stranded = DescribeStranded(lock, *event)) journal::Raise(std::move(*stranded));
    }
    Context* context = object->context;
    give_back =
        last && context && (!context->Owned() || (memory && memory->root->end_is_observable && memory->root->Dead()));
    if (last && CanLinger(lock, *object, pinned_bytes)) {
      // A borrower may outlast the quarantine.
      if (borrow) borrow->withheld_releases.push_back(std::exchange(release, [borrow] {}));
      context->quarantine.Admit(lock, *object, pinned_bytes, std::exchange(release, nullptr));
      if (!queue) return CL_SUCCESS;
    } else if (last && borrow) {
      borrow->withheld_releases.push_back(release);
    }
  }
  if (queue && last && !queue->on_device) {
    FinishChecks(*queue);
    Driver().clFlush(queue->Get());
  }
  if (give_back) GiveBackEverything(*object->context);
  if (last && borrow) return CL_SUCCESS;
  if (!is_nested) return forward();
  release();
  return CL_SUCCESS;
}

}  // namespace clsan
