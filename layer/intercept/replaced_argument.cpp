#include "intercept/replaced_argument.h"

#include "core/kernel_settings.h"
#include "core/ledger/ledger.h"
#include "intercept/argument_handlers.h"

namespace clsan {
namespace {

bool IsKnownToTake(const Argument& argument, const Object& object) {
  const bool is_buffer = object.type == ObjectType::kBuffer || object.type == ObjectType::kSubBuffer;
  return is_buffer ? argument.takes != Argument::Takes::kNotAsked
                   : object.type == ObjectType::kImage || object.type == ObjectType::kSampler;
}

[[gnu::always_inline]] inline bool Replace(const ShardLock& lock, Kernel& kernel, cl_uint index, size_t size,
                                           const void* value, ReplacedArgument& earlier) {
  Argument& argument = kernel.arguments[index];
  std::string* kept = kernel.settings ? &kernel.settings->arguments[index].value : nullptr;
  if (kept && (!value || size > sizeof earlier.value.bits || size != kept->size() || size == 0)) return false;
  const ArgumentValue given = ArgumentValue::Of(size, value);
  Object* object = nullptr;
  if (value && size == sizeof(void*) && argument.takes != Argument::Takes::kOther) {
    object = ledger::FindNonEvent(lock, reinterpret_cast<void*>(given.bits));
    if (object && !(object->Owned() && IsKnownToTake(argument, *object))) return false;
  }
  earlier.is_replaced = true;
  earlier.digest = kernel.SetDigest(index, DigestOfArgument(object, size, value));
  earlier.value = std::exchange(argument.value, given);
  if (object != argument.object.get()) {
    earlier.is_other_object = true;
    earlier.object = kernel.SetObject(index, object);
  }
  if (kept) std::memcpy(kept->data(), value, size);
  return true;
}

}  // namespace

// A constant size halves the work.
bool TryReplace(const ShardLock& lock, Kernel& kernel, cl_uint index, size_t size, const void* value,
                ReplacedArgument& earlier) {
  if (value && size == sizeof(void*)) return Replace(lock, kernel, index, sizeof(void*), value, earlier);
  if (value && size == sizeof(uint32_t)) return Replace(lock, kernel, index, sizeof(uint32_t), value, earlier);
  return Replace(lock, kernel, index, size, value, earlier);
}

void PutBack(const char* call_name, cl_kernel handle, cl_uint index, size_t size, bool is_null, cl_int error,
             const ReplacedArgument& earlier) {
  Ref<Object> refusing;
  {
    Lock lock;
    refusing = ledger::Find(lock, handle);
    if (Kernel* kernel = As<Kernel>(refusing.get()); kernel && earlier.is_replaced) {
      if (earlier.is_other_object) kernel->SetObject(index, earlier.object);
      kernel->SetDigest(index, earlier.digest);
      kernel->arguments[index].value = earlier.value;
      if (kernel->settings)
        kernel->settings->arguments[index].value.assign(reinterpret_cast<const char*>(&earlier.value.bits), size);
    }
  }
  Call call(call_name);
  NoteRefusedArgument(call, As<Kernel>(refusing.get()), index, size, is_null, error);
}

}  // namespace clsan
