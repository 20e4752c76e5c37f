#include "objects/call.h"

#include "objects/ledger.h"
#include "objects/misuse.h"
#include "runtime/settings.h"
#include "runtime/unchecked.h"
#include "stacks/stacks.h"

namespace clsan {

StackId Call::Site() {
  if (site_ == kNoStack) site_ = CaptureStack(name_, CurrentSettings().stack_depth);
  return site_;
}

bool Call::ResolveRecent(const void* handle, HandleType type) {
  if (!handle) return true;
  Ref<Object> object = ledger::FindRecent(handle);
  if (!object || HandleTypeOf(object->type) != type) return false;
  objects_.push_back(std::move(object));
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
