#include "intercept/argument_handlers.h"

#include <cstring>
#include "host/loans.h"
#include "intercept/pointer_handlers.h"
#include "kernel_checks/twin_kernel.h"
#include "objects/allocations.h"
#include "objects/ledger.h"
#include "objects/misuse.h"
#include "runtime/unchecked.h"
#include "support/hash.h"

namespace clsan {
namespace {

bool CanBeArgument(const Object& object) {
  const HandleType type = HandleTypeOf(object.type);
  return type == HandleType::kMemory || type == HandleType::kSampler || type == HandleType::kQueue;
}

bool IsBuffer(const Object& object) {
  return object.type == ObjectType::kBuffer || object.type == ObjectType::kSubBuffer;
}

// Nothing harmless tells an image or a sampler from a scalar that equals its handle, so the source is asked.
bool IsReallyDeadArgument(const Kernel& kernel, uint32_t index, const Object& object) {
  if (!object.Dead() || object.may_linger || GaveUp()) return false;
  if (IsBuffer(object) || !CanBeArgument(object)) return true;
  const Parameter* parameter = kernel.info->FindParameter(index);
  return parameter ? parameter->takes_object : object.address_reserved;
}

// For a call that ends with a size and a value.
KernelSettings::Setter Replayed(auto next, cl_uint name, size_t size, const void* value) {
  std::optional<std::string> bytes;
  if (value) bytes.emplace(static_cast<const char*>(value), size);
  return [=](cl_kernel twin) { return next(twin, name, size, bytes ? bytes->data() : nullptr); };
}

void AddAccess(Memory& memory, const Launch& launch, uint32_t argument, Access::Use use,
               std::pmr::vector<Access>& accesses) {
  Access& access = accesses.emplace_back(Access::Of(memory, use));
  access.launch = &launch;
  access.argument = argument;
}

void AddIndirect(Call& call, const Kernel& kernel, Launch& launch, std::pmr::vector<Access>& accesses) {
  constexpr size_t kMostGuessed = 32;  // Each adds to the cost of every launch.
  Lock lock;
  for (const Ref<Memory>& memory : kernel.indirect) {
    if (memory->Owned()) AddAccess(*memory, launch, kIndirect, Access::Use::kUnknown, accesses);
  }
  if (kernel.indirect_access == 0 || !kernel.context) return;
  const auto live = LiveAllocations(lock, *kernel.context, kMostGuessed);
  launch.reaches_unlisted_pointers = !live;
  for (const Ref<Memory>& memory : live.value_or(std::vector<Ref<Memory>>())) {
    const auto same = [&](const Access& access) { return access.memory == memory.get(); };
    if (std::none_of(accesses.begin(), accesses.end(), same) && call.Use(lock, memory))
      AddAccess(*memory, launch, kIndirect, Access::Use::kGuessed, accesses);
  }
}

}  // namespace

bool BindArguments(Call& call, const Kernel& kernel, Launch& launch, std::pmr::vector<Access>& accesses) {
  accesses.reserve(accesses.size() + kernel.arguments.size());
  for (uint32_t index = 0; index < kernel.arguments.size(); ++index) {
    const Argument& argument = kernel.arguments[index];
    launch.arguments_digest = Mix(launch.arguments_digest, argument.digest);
    if (!argument.object) continue;
    if (IsReallyDeadArgument(kernel, index, *argument.object)) {
      Lock lock;
      ReportDeadArgument(lock, *argument.object, *kernel.info, index, call.Site());
      return false;
    }
    Memory* memory = As<Memory>(argument.object.get());
    if (memory && !memory->Dead()) AddAccess(*memory, launch, index, Access::Use::kUnknown, accesses);
  }
  if (kernel.indirect_access || !kernel.indirect.empty()) AddIndirect(call, kernel, launch, accesses);
  return true;
}

namespace handlers {

cl_int SetKernelArg(CLSAN_CALL(clSetKernelArg)& call, cl_kernel handle, cl_uint index, size_t size, const void* value) {
  Kernel* kernel = call.Find<Kernel>(handle);
  if (!kernel || index >= kernel->arguments.size()) return call.Forward();
  // A kernel's arguments are set by one thread at a time, and not while it is being launched.
  Argument& argument = kernel->arguments[index];
  Object* object = nullptr;
  if (value && size == sizeof(void*) && argument.takes != Argument::Takes::kOther) {
    void* candidate = nullptr;
    std::memcpy(&candidate, value, size);
    object = ledger::FindRecent(candidate);
    if (!object) {
      Lock lock;
      object = ledger::Find(lock, candidate).get();
    }
    if (object && (!CanBeArgument(*object) || (object->Dead() && !IsReallyDeadArgument(*kernel, index, *object))))
      object = nullptr;
  }

  // A scalar can equal a handle, and argument info is seldom there to ask. But only a buffer may be set to null.
  if (object && IsBuffer(*object)) {
    if (argument.takes == Argument::Takes::kUnknown) {
      const bool takes_null = call.Next()(handle, index, size, nullptr) == CL_SUCCESS;
      argument.takes = takes_null ? Argument::Takes::kBuffer : Argument::Takes::kOther;
    }
    if (argument.takes != Argument::Takes::kBuffer) object = nullptr;
  }
  if (object && object->Dead()) {
    Lock lock;
    call.Resolve(lock, object->handle, HandleTypeOf(object->type), Call::Role::kUsed);
    if (call.Refusal() != CL_SUCCESS) {
      argument.object =
          object->shared_from_this();  // The probe may have left null there, so a launch must be refused too.
      return call.Refusal();
    }
    object = nullptr;
  }

  const cl_int error = call.Forward();
  if (error != CL_SUCCESS) return error;
  if (kernel->twins) {
    const bool is_null =
        !value || (size == sizeof(cl_mem) && std::all_of(static_cast<const char*>(value),
                                                         static_cast<const char*>(value) + size, std::logical_not()));
    kernel->twins->settings.arguments[index] = {Replayed(call.Next(), index, size, value), size, nullptr, is_null};
  }
  const Memory* memory = As<Memory>(object);
  argument.digest = memory ? Mix(memory->size, memory->flags) : value ? HashBytes(value, size) : size;
  if (argument.object.get() != object) argument.object = object ? object->shared_from_this() : nullptr;
  return error;
}

cl_int SetKernelArgPointer(CLSAN_CALL(clSetKernelArgSVMPointer)& call, cl_kernel handle, cl_uint index,
                           const void* pointer) {
  Kernel* kernel = call.Find<Kernel>(handle);
  Memory* memory =
      ResolvePointer(call, pointer, !kernel || !kernel->context || kernel->context->limits.shares_all_memory);
  if (call.Refusal() != CL_SUCCESS) return CL_INVALID_ARG_VALUE;
  const cl_int error = call.Forward();
  if (error != CL_SUCCESS || !kernel || index >= kernel->arguments.size()) return error;
  Argument& argument = kernel->arguments[index];
  if (kernel->twins) {
    kernel->twins->settings.arguments[index] = {
        [=, next = call.Next()](cl_kernel twin) { return next(twin, index, pointer); }, 0, pointer, pointer == nullptr};
  }
  if (pointer && !memory) {
    Lock lock;
    host::StopWatchingUploads(lock);
  }
  argument.object = memory ? memory->shared_from_this() : nullptr;
  argument.digest = memory ? Mix(memory->size, OffsetIn(*memory, pointer)) : 0;
  return error;
}

cl_int SetKernelExecInfo(CLSAN_CALL(clSetKernelExecInfo)& call, cl_kernel handle, cl_kernel_exec_info name, size_t size,
                         const void* value) {
  const bool lists_pointers = name == CL_KERNEL_EXEC_INFO_SVM_PTRS || name == CL_KERNEL_EXEC_INFO_SVM_PTRS_ARM ||
                              name == CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL;
  std::vector<Ref<Memory>> listed;
  for (size_t i = 0; lists_pointers && value && i < size / sizeof(void*); ++i) {
    if (Memory* memory = ResolvePointer(call, static_cast<void* const*>(value)[i]))
      listed.push_back(memory->Share<Memory>());
  }
  if (call.Refusal() != CL_SUCCESS) return call.Refusal();
  const cl_int error = call.Forward();
  Kernel* kernel = call.Find<Kernel>(handle);
  if (error != CL_SUCCESS || !kernel) return error;
  if (kernel->twins) kernel->twins->settings.exec_info[name] = Replayed(call.Next(), name, size, value);
  if (lists_pointers) kernel->indirect = std::move(listed);

  constexpr cl_kernel_exec_info kOpenings[] = {
      CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM, CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL,
      CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL, CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL};
  for (uint32_t bit = 0; bit < std::size(kOpenings); ++bit) {
    if (name != kOpenings[bit] || !value || size < sizeof(cl_bool)) continue;
    kernel->indirect_access &= ~(1U << bit);
    if (*static_cast<const cl_bool*>(value)) kernel->indirect_access |= 1U << bit;
  }
  return error;
}

}  // namespace handlers

}  // namespace clsan
