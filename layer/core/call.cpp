#include "core/call.h"

#include "core/ledger/ledger.h"
#include "core/ledger/misuse.h"
#include "recorder/unchecked.h"
#include "stacks/stacks.h"

namespace clsan {

StackId Call::Site() {
  if (site_ == kNoStack) site_ = CaptureStack(name_);
  return site_;
}

bool Call::ResolveOwned(const void* handle, HandleType type) {
  if (!handle) return true;
  const bool is_event = type == HandleType::kEvent;
  const ShardLock lock(is_event ? ShardLock::OfEvent(handle) : ShardLock::OfThisThread());
  Object* object = is_event ? ledger::FindEvent(lock, handle) : ledger::FindNonEvent(lock, handle);
  if (!object || !object->Owned() || HandleTypeOf(object->type) != type) return false;
  objects_.emplace_back(object);
  return true;
}

void Call::Resolve(Lock& lock, const void* handle, HandleType type, Role role) {
  Ref<Object> object = ledger::Find(lock, handle);
  // An unknown handle proves nothing: vendors ship functions that make objects behind clsan's back.
  if (!object || refusal_ != CL_SUCCESS) return;
  const bool right_type = HandleTypeOf(object->type) == type;
  // Likewise if the address has been freed, and may have gone to something that clsan did not see.
  const bool may_be_another =
      !object->Owned() && !object->address_reserved && (!right_type || (Blind() && object->Dead()));
  if (may_be_another || (GaveUp() && (!right_type || object->Dead()))) return;
  if (right_type && (!object->Dead() || role == Role::kReleased)) return objects_.push_back(std::move(object));

  if (right_type) {
    ReportUseAfterRelease(lock, *object, name_, Site());
  } else {
    ReportWrongType(lock, *object, type, name_, Site());
  }
  refusal_ =
      type == HandleType::kEvent && role == Role::kListed ? CL_INVALID_EVENT_WAIT_LIST : InvalidHandleError(type);
}

bool Call::Use(Lock& lock, Ref<Object> object) {
  if (!object->Dead()) {
    objects_.push_back(std::move(object));
    return true;
  }
  if (refusal_ == CL_SUCCESS) ReportUseAfterRelease(lock, *object, name_, Site());
  refusal_ = InvalidHandleError(HandleTypeOf(object->type));
  return false;
}

Object* Call::FindObject(const void* handle) const {
  for (const Ref<Object>& object : objects_) {
    if (object->handle == handle) return object.get();
  }
  return nullptr;
}

}  // namespace clsan
