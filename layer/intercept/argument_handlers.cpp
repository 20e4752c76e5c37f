#include "intercept/argument_handlers.h"

#include <cstring>

#include "core/kernel_settings.h"
#include "core/ledger/allocations.h"
#include "core/ledger/ledger.h"
#include "core/ledger/misuse.h"
#include "intercept/pointer_handlers.h"
#include "recorder/unchecked.h"
#include "support/hash.h"

namespace clsan {
namespace {

constexpr cl_kernel_exec_info kSvmIndirectAccessKhr = 0x11BB;

bool CanBeArgument(const Object& object) {
  const HandleType type = HandleTypeOf(object.type);
  return type == HandleType::kMemory || type == HandleType::kSampler || type == HandleType::kQueue;
}

bool IsBuffer(const Object& object) {
  return object.type == ObjectType::kBuffer || object.type == ObjectType::kSubBuffer;
}

using Takes = Argument::Takes;

Takes AskArgumentInfo(const Kernel& kernel, cl_uint index) {
  if (!kernel.context || !kernel.context->limits.has_argument_info) return Takes::kUnsure;
  const auto info = [&](cl_kernel handle, auto... rest) { return Driver().clGetKernelArgInfo(handle, index, rest...); };
  const auto space = Query<cl_uint>(info, kernel.Get(), CL_KERNEL_ARG_ADDRESS_QUALIFIER);
  if (space == 0) return Takes::kUnsure;
  if (space != CL_KERNEL_ARG_ADDRESS_GLOBAL && space != CL_KERNEL_ARG_ADDRESS_CONSTANT) return Takes::kOther;
  // Images and pipes have an access qualifier.
  const bool plain = Query<cl_uint>(info, kernel.Get(), CL_KERNEL_ARG_ACCESS_QUALIFIER) == CL_KERNEL_ARG_ACCESS_NONE;
  return plain ? Takes::kBuffer : Takes::kOther;
}

// A scalar can equal a buffer's handle. The source tells them apart; or else that only a buffer may be set to null; or
// else the argument info, which is seldom there.
Takes FindWhatItTakes(const Kernel& kernel, cl_uint index, absl::FunctionRef<cl_int()> set_to_null) {
  if (const Parameter* parameter = kernel.info->FindParameter(index)) {
    if (parameter->is_pointer) return Takes::kBuffer;
    if (parameter->takes_object || parameter->is_number) return Takes::kOther;
  }
  if (Context* context = kernel.context; context && context->profile.null_probe) {
    if (set_to_null() == CL_SUCCESS) {
      context->takes_null_buffers = true;
      return Takes::kBuffer;
    }
    if (context->takes_null_buffers) return Takes::kOther;
  }
  return AskArgumentInfo(kernel, index);
}

// Nothing harmless tells an image or a sampler from a scalar that equals its handle, so the source is asked.
bool IsReallyDeadArgument(const Kernel& kernel, uint32_t index, const Object& object) {
  if (!object.Dead() || GaveUp()) return false;
  const Parameter* parameter = kernel.info->FindParameter(index);
  const Lock lock;
  if (object.may_linger) return false;
  if (IsBuffer(object)) return kernel.arguments[index].takes == Takes::kBuffer;
  if (!CanBeArgument(object)) return true;
  return parameter ? parameter->takes_object : object.address_reserved;
}

// What a pointer-sized value stands for, or null.
Ref<Object> FindArgumentObject(Kernel& kernel, cl_uint index, const void* value,
                               absl::FunctionRef<cl_int()> set_to_null) {
  Argument& argument = kernel.arguments[index];
  void* candidate = nullptr;
  std::memcpy(&candidate, value, sizeof candidate);
  Ref<Object> object;
  {
    const ShardLock lock(ShardLock::OfThisThread());
    object = ledger::FindNonEvent(lock, candidate);
  }
  if (!object || !CanBeArgument(*object)) return nullptr;
  if (IsBuffer(*object) && argument.takes == Takes::kNotAsked)
    argument.takes = FindWhatItTakes(kernel, index, set_to_null);
  if (IsBuffer(*object) && argument.takes == Takes::kOther) return nullptr;
  return object->Dead() && !IsReallyDeadArgument(kernel, index, *object) ? nullptr : object;
}

void NoteAccepted(Kernel& kernel, cl_uint index, const ArgumentValue& value) {
  kernel.arguments[index].value = value;
  if (!std::exchange(kernel.arguments[index].was_refused, false)) return;
  Lock lock;
  TellChecks<&Check::ArgumentMended>(lock, kernel, index);
}

// `memory` is null for an address in memory that clsan does not know.
void RecordAddress(Kernel& kernel, cl_uint index, Memory* memory, const void* address, auto replay) {
  if (kernel.settings)
    kernel.settings->arguments[index] = {.is_set = true, .pointer = address, .set_pointer = std::move(replay)};
  if (address && !memory) {
    Lock lock;
    TellChecks<&Check::HostWritesUnseen>(lock);
  }
  NoteAccepted(
      kernel, index,
      {memory ? OffsetIn(*memory, address) : reinterpret_cast<uintptr_t>(address), 0, ArgumentValue::Form::kAddress});
  kernel.SetObject(index, memory);
  kernel.SetDigest(index, memory ? Mix(memory->size, OffsetIn(*memory, address)) : 0);
}

// For a call that ends with a size and a value.
KernelSettings::Setter Replayed(auto next, cl_uint name, size_t size, const void* value) {
  std::optional<std::string> bytes;
  if (value) bytes.emplace(static_cast<const char*>(value), size);
  return [=](cl_kernel other) { return next(other, name, size, bytes ? bytes->data() : nullptr); };
}

void AddAccess(Memory& memory, Launch& launch, uint32_t argument, Access::Use use, Accesses& accesses) {
  Access& access = accesses.emplace_back(Access::Of(memory, use));
  access.launch = &launch;
  access.argument = argument;
  launch.may_signal_host |= memory.IsFineGrained() && (memory.flags & CL_MEM_SVM_ATOMICS);
}

void AddIndirect(Call& call, const Kernel& kernel, Launch& launch, Accesses& accesses) {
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

void NoteAddress(Launch& launch, uint32_t index, const Argument& argument) {
  const Memory* memory = As<Memory>(argument.object.get());
  const bool is_host_pointer = !memory && argument.value.bits != 0;
  const Parameter* parameter = launch.kernel->FindParameter(index);
  launch.gets_host_pointer |= is_host_pointer;
  launch.may_signal_host |=
      parameter && parameter->points_to_volatile && (is_host_pointer || (memory && memory->IsFineGrained()));
}

}  // namespace

bool BindArguments(Call& call, const Kernel& kernel, Launch& launch, Accesses& accesses) {
  accesses.reserve(accesses.size() + kernel.arguments.size());
  for (uint32_t index = 0; index < kernel.arguments.size(); ++index) {
    const Argument& argument = kernel.arguments[index];
    if (argument.value.form == ArgumentValue::Form::kAddress) NoteAddress(launch, index, argument);
    if (!argument.object) continue;
    const bool guessed = ArgumentsUnseen() || (argument.takes == Takes::kUnsure && IsBuffer(*argument.object));
    if (!guessed && IsReallyDeadArgument(kernel, index, *argument.object)) {
      Lock lock;
      ReportDeadArgument(lock, *argument.object, *kernel.info, index, call.Site());
      return false;
    }
    Memory* memory = As<Memory>(argument.object.get());
    if (memory && !memory->Dead())
      AddAccess(*memory, launch, index, guessed ? Access::Use::kGuessed : Access::Use::kUnknown, accesses);
  }
  if (kernel.indirect_access || !kernel.indirect.empty()) AddIndirect(call, kernel, launch, accesses);
  launch.record = MakeRef<LaunchRecord>(kernel, call.Site(), launch.range, launch.shape);
  return true;
}

cl_int NoteRefusedArgument(Call& call, Kernel* kernel, cl_uint index, std::optional<size_t> size, bool is_null,
                           cl_int error) {
  if (!kernel || error == CL_SUCCESS) return error;
  if (index < kernel->arguments.size()) kernel->arguments[index].was_refused = true;
  TellChecks<&Check::ArgumentRefused>(call, RefusedArgument{*kernel, index, size, is_null}, error);
  return error;
}

namespace handlers {

cl_int SetKernelArg(CLSAN_CALL(clSetKernelArg)& call, cl_kernel handle, cl_uint index, size_t size, const void* value) {
  Kernel* kernel = call.Find<Kernel>(handle);
  const auto forward = [&] { return NoteRefusedArgument(call, kernel, index, size, !value, call.Forward()); };
  if (!kernel || index >= kernel->arguments.size()) return forward();

  Argument& argument = kernel->arguments[index];
  Ref<Object> object;
  if (value && size == sizeof(void*) && argument.takes != Takes::kOther)
    object = FindArgumentObject(*kernel, index, value, [&] { return call.Next()(handle, index, size, nullptr); });
  if (object && object->Dead()) {
    Lock lock;
    call.Resolve(lock, object->handle, HandleTypeOf(object->type), Call::Role::kUsed);
    if (call.Refusal() != CL_SUCCESS) {
      kernel->SetObject(index, object);  // A launch must not go ahead with what was there before.
      return call.Refusal();
    }
    object = nullptr;
  }

  const cl_int error = forward();
  if (error != CL_SUCCESS) return error;
  NoteAccepted(*kernel, index, ArgumentValue::Of(size, value));
  if (kernel->settings)
    kernel->settings->arguments[index] = {
        .is_set = true, .size = size, .value = value ? std::string(static_cast<const char*>(value), size) : ""};
  argument.size = size;
  kernel->SetDigest(index, DigestOfArgument(object.get(), size, value));
  kernel->SetObject(index, std::move(object));
  return error;
}

cl_int SetKernelArgPointer(CLSAN_CALL(clSetKernelArgSVMPointer)& call, cl_kernel handle, cl_uint index,
                           const void* pointer) {
  Kernel* kernel = call.Find<Kernel>(handle);
  Memory* memory =
      ResolvePointer(call, pointer, !kernel || !kernel->context || kernel->context->limits.shares_all_memory);
  if (call.Refusal() != CL_SUCCESS) return CL_INVALID_ARG_VALUE;
  const cl_int error = NoteRefusedArgument(call, kernel, index, std::nullopt, !pointer, call.Forward());
  if (error != CL_SUCCESS || !kernel || index >= kernel->arguments.size()) return error;
  RecordAddress(*kernel, index, memory, pointer,
                [=, next = call.Next()](cl_kernel other) { return next(other, index, pointer); });
  return error;
}

cl_int SetKernelArgAddress(Invocation<cl_int(cl_kernel, cl_uint, cl_ulong)>& call, cl_kernel handle, cl_uint index,
                           cl_ulong address) {
  Kernel* kernel = call.Find<Kernel>(handle);
  const cl_int error = NoteRefusedArgument(call, kernel, index, std::nullopt, address == 0, call.Forward());
  if (error != CL_SUCCESS || !kernel || index >= kernel->arguments.size()) return error;
  RecordAddress(*kernel, index, nullptr, reinterpret_cast<const void*>(address),
                [=, next = call.Next()](cl_kernel other) { return next(other, index, address); });
  return error;
}

cl_int SetKernelExecInfo(CLSAN_CALL(clSetKernelExecInfo)& call, cl_kernel handle, cl_kernel_exec_info name, size_t size,
                         const void* value) {
  const bool lists_pointers = name == CL_KERNEL_EXEC_INFO_SVM_PTRS || name == CL_KERNEL_EXEC_INFO_SVM_PTRS_ARM ||
                              name == CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL;
  std::vector<Ref<Memory>> listed;
  for (size_t i = 0; lists_pointers && value && i < size / sizeof(void*); ++i) {
    if (Memory* memory = ResolvePointer(call, static_cast<void* const*>(value)[i])) listed.push_back(memory);
  }
  if (call.Refusal() != CL_SUCCESS) return call.Refusal();
  const cl_int error = call.Forward();
  Kernel* kernel = call.Find<Kernel>(handle);
  if (error != CL_SUCCESS || !kernel) return error;
  if (kernel->settings) kernel->settings->exec_info[name] = Replayed(call.Next(), name, size, value);
  {
    const Lock lock;
    kernel->plans.Clear();
  }
  if (lists_pointers) kernel->indirect = std::move(listed);

  constexpr cl_kernel_exec_info kOpenings[] = {CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM,
                                               CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL,
                                               CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL,
                                               CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL, kSvmIndirectAccessKhr};
  for (uint32_t bit = 0; bit < std::size(kOpenings); ++bit) {
    if (name != kOpenings[bit] || !value || size < sizeof(cl_bool)) continue;
    kernel->indirect_access &= ~(1U << bit);
    if (*static_cast<const cl_bool*>(value)) kernel->indirect_access |= 1U << bit;
  }
  return error;
}

}  // namespace handlers

}  // namespace clsan
