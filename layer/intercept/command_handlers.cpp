#include "intercept/command_handlers.h"

#include <cstring>
#include <list>

#include "core/ledger/allocations.h"
#include "core/ledger/ledger.h"
#include "core/padding/padding.h"
#include "intercept/argument_handlers.h"
#include "intercept/pointer_handlers.h"
#include "intercept/process.h"
#include "intercept/transfer.h"

namespace clsan {
namespace {

// `range` is the dimensions, the offset, the global size and the local size.
template <class Typed>
cl_int LaunchKernel(Typed& call, cl_kernel handle, auto... range) {
  ApiCommand command(call);
  const Kernel* kernel = call.template Find<Kernel>(handle);
  if (!kernel) {
    const cl_int error = command.Submit(call);
    if (error != CL_SUCCESS) return error;
    NoteSkip(Skip::kUnknownKernel);
    Lock lock;
    ++ledger::RunTotals(lock).launches;
    return error;
  }
  ScheduleLastCheck();
  Launch launch{.kernel = kernel->info.get(),
                .range = Range(range...),
                .shape = ShapeOf(*kernel, DigestOfRange(range...)),
                .object = kernel};
  command.launch = &launch;
  return BindArguments(call, *kernel, launch, command.accesses) ? command.Submit(call) : CL_INVALID_KERNEL_ARGS;
}

// A driver may discard the whole padded allocation, bands and all. Contents that are kept are a fine kind of undefined.
void KeepContents(const Call& call, cl_mem_migration_flags& flags) {
  for (const Ref<Object>& object : call.Objects()) {
    const Memory* memory = As<Memory>(object.get());
    if (memory && memory->root->padding) flags &= ~cl_mem_migration_flags{CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED};
  }
}

// Put in front of a native kernel's arguments. Native kernels are specified only for whole buffers, so clsan passes the
// parent and moves the pointers on. PoCL 7 crashes on a parent too, and gets an alias.
struct alignas(128) NativePreamble {
  struct Shift {
    size_t place;
    size_t bytes;
  };

  static void CL_CALLBACK Run(void* block) {
    NativePreamble preamble{};
    std::memcpy(&preamble, block, sizeof preamble);
    char* arguments = static_cast<char*>(block) + sizeof preamble;
    for (size_t i = 0; i < preamble.shifts; ++i) {
      Shift shift{};
      char* pointer = nullptr;
      std::memcpy(&shift, arguments + preamble.size + i * sizeof shift, sizeof shift);
      std::memcpy(&pointer, arguments + shift.place, sizeof pointer);
      pointer += shift.bytes;
      std::memcpy(arguments + shift.place, &pointer, sizeof pointer);
    }
    {
      const std::unique_ptr<VectorClock> ended(preamble.predecessors);
      Lock lock;
      ended->MarkWaited(lock);
      NoteWait(lock);
    }
    const CallbackScope scope;
    preamble.function(preamble.size == 0 ? nullptr : arguments);
  }

  handlers::NativeFunction function;
  size_t size;
  VectorClock* predecessors;
  size_t shifts;  // They follow the program's arguments.
};

}  // namespace

void TakeUpSignals(Command& command) {
  std::vector<Ticket>& signals = command.other_dependencies;
  const Lock lock;
  for (const Ref<Object>& object : command.call.Objects()) {
    if (Semaphore* semaphore = As<Semaphore>(object.get())) signals.push_back(std::exchange(semaphore->signal, {}));
  }
  command.waits_for_outside = signals.empty() || std::any_of(signals.begin(), signals.end(),
                                                             [](const Ticket& signal) { return !signal.timeline; });
}

void LeaveSignals(const Command& command) {
  const Lock lock;
  for (const Ref<Object>& object : command.call.Objects()) {
    if (Semaphore* semaphore = As<Semaphore>(object.get())) semaphore->signal = command.ticket;
  }
}

namespace handlers {

cl_int Migrate(CLSAN_CALL(clEnqueueMigrateMemObjects)& call, cl_command_queue, cl_uint, const cl_mem*,
               cl_mem_migration_flags, cl_uint, const cl_event*, cl_event*) {
  KeepContents(call, std::get<3>(call.arguments));
  ApiCommand command(call);
  command.UseNamedMemory(Access::Use::kMoves);
  return command.Submit(call);
}

cl_int MigratePointers(CLSAN_CALL(clEnqueueSVMMigrateMem)& call, cl_command_queue, cl_uint count, const void** pointers,
                       const size_t* sizes, cl_mem_migration_flags, cl_uint, const cl_event*, cl_event*) {
  ApiCommand command(call);
  for (cl_uint i = 0; pointers && i < count; ++i) {
    Memory* memory = ResolvePointer(call, pointers[i]);
    const size_t size = sizes ? sizes[i] : 0;
    if (call.Refusal() != CL_SUCCESS ||
        (memory && !IsAdmitted(call, memory, Run{OffsetIn(*memory, pointers[i]), size})))
      return CL_INVALID_VALUE;
    if (memory) command.accesses.push_back(Access::Of(*memory, Access::Use::kMoves));
  }
  KeepContents(call, std::get<4>(call.arguments));
  return command.Submit(call);
}

cl_int MigratePointer(
    Invocation<cl_int(cl_command_queue, const void*, size_t, cl_bitfield, cl_uint, const cl_event*, cl_event*)>& call,
    cl_command_queue, const void* pointer, size_t size, cl_bitfield, cl_uint, const cl_event*, cl_event*) {
  Transfer transfer(call);
  transfer.Pointer(Access::Use::kMoves, pointer, size);
  KeepContents(call, std::get<3>(call.arguments));
  return transfer.Submit(call);
}

cl_int LaunchRange(CLSAN_CALL(clEnqueueNDRangeKernel)& call, cl_command_queue, cl_kernel kernel, cl_uint dimensions,
                   const size_t* offset, const size_t* global, const size_t* local, cl_uint, const cl_event*,
                   cl_event*) {
  return LaunchKernel(call, kernel, dimensions, offset, global, local);
}

cl_int LaunchTask(CLSAN_CALL(clEnqueueTask)& call, cl_command_queue, cl_kernel kernel, cl_uint, const cl_event*,
                  cl_event*) {
  return LaunchKernel(call, kernel, cl_uint{1}, nullptr, nullptr, nullptr);
}

cl_int LaunchNative(CLSAN_CALL(clEnqueueNativeKernel)& call, cl_command_queue, NativeFunction function, void* block,
                    size_t size, cl_uint count, const cl_mem* buffers, const void** places, cl_uint, const cl_event*,
                    cl_event*) {
  {
    Lock lock;
    TellChecks<&Check::HostWritesUnseen>(lock);
  }
  const bool well_formed = function && (block != nullptr) == (size != 0) && (count != 0) == (buffers != nullptr) &&
                           (count != 0) == (places != nullptr) && (block || count == 0);
  if (!well_formed) return Enqueue(call);
  using Shift = NativePreamble::Shift;
  auto predecessors = std::make_unique<VectorClock>(Predecessors(ApiCommand(call)));
  const NativePreamble preamble{function, size, predecessors.get(), count};
  std::vector<char> wrapped(sizeof preamble + size + count * sizeof(Shift));
  char* const arguments = wrapped.data() + sizeof preamble;
  std::memcpy(wrapped.data(), &preamble, sizeof preamble);
  std::copy_n(static_cast<const char*>(block), size, arguments);
  std::vector<cl_mem> parents(buffers, buffers + count);
  std::vector<const void*> moved_places;
  std::list<OwnedBuffer> aliases;
  for (cl_uint i = 0; i < count; ++i) {
    Shift shift{static_cast<size_t>(static_cast<const char*>(places[i]) - static_cast<char*>(block)), 0};
    if (size < sizeof(void*) || shift.place > size - sizeof(void*)) return Enqueue(call);
    if (const Memory* memory = call.Find<Memory>(buffers[i]);
        memory && memory->root->padding && memory->type != ObjectType::kImage) {
      cl_mem alias =
          memory->context->profile.images_over_sub_buffers == Images::kAlias ? CreateAlias(*memory) : nullptr;
      parents[i] = alias ? aliases.emplace_back(alias).Get() : HiddenParent(*memory->root);
      shift.bytes = alias ? 0 : OriginInHiddenParent(*memory);
      std::memcpy(arguments + shift.place, &parents[i], sizeof(void*));
    }
    std::memcpy(arguments + size + i * sizeof shift, &shift, sizeof shift);
    moved_places.push_back(arguments + shift.place);
  }
  std::get<1>(call.arguments) = NativePreamble::Run;
  std::get<2>(call.arguments) = wrapped.data();
  std::get<3>(call.arguments) = wrapped.size();
  if (count != 0) {
    std::get<5>(call.arguments) = parents.data();
    std::get<6>(call.arguments) = moved_places.data();
  }
  const cl_int error = Enqueue(call);
  if (error == CL_SUCCESS) std::ignore = predecessors.release();
  return error;
}

}  // namespace handlers
}  // namespace clsan
