#include "intercept/lifetime_handlers.h"

#include "core/ledger/ledger.h"
#include "core/ledger/misuse.h"
#include "core/padding/padding.h"
#include "core/padding/siblings.h"
#include "core/waits.h"
#include "recorder/unchecked.h"

namespace clsan {

void TrackCreated(Call& call, const Ref<Object>& object, void* handle) {
  object->handle = handle;
  object->created = call.Site();
  for (const Ref<Object>& named : call.Objects()) {
    if (named->type == ObjectType::kSubDevice) {
      object->ownership.Edit().also_keeps.push_back(named);
    } else if (!object->owner) {
      object->owner = named;
    }
  }
  Lock lock;
  ledger::Track(lock, object);
}

CallbackHold::CallbackHold(Object* object) {
  if (!object) return;
  object_ = object;
  Lock lock;
  ledger::Hold(lock, *object);
}

CallbackHold::~CallbackHold() {
  if (!object_) return;
  Lock lock;
  ledger::Unhold(lock, *object_);
}

cl_int RetainObject(Call& call, Object* object, absl::FunctionRef<cl_int()> forward) {
  const cl_int error = forward();
  if (error != CL_SUCCESS || !object) return error;
  const StackId site = call.Site();
  Lock lock;
  ledger::Retain(lock, *object, site);
  return error;
}

cl_int ReleaseObject(Call& call, Object* object, absl::FunctionRef<cl_int()> forward, std::function<void()> release) {
  if (!object || GaveUp()) return forward();
  const StackId site = call.Site();
  Queue* queue = As<Queue>(object);
  std::shared_ptr<Borrow> borrow;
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
    const uint64_t pinned_bytes = memory ? PinnedBytes(*memory) : 0;
    last = object->references == 1;
    is_nested = last && memory && (memory->storage->parent_borrow || memory->storage->siblings);
    if (is_nested) {
      release = [inner = std::move(release), parent = memory->storage->parent_borrow,
                 siblings = memory->storage->siblings] { siblings ? siblings->Then(inner) : inner(); };
    }
    borrow = queue && last ? BorrowObject(lock, *object) : object->ownership->borrow.lock();
    ledger::Release(lock, *object, site);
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
