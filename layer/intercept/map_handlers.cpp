#include "intercept/map_handlers.h"

#include "core/ledger/allocations.h"
#include "core/ledger/ledger.h"
#include "core/ledger/misuse.h"
#include "core/padding/padding.h"
#include "intercept/api_command.h"
#include "intercept/lifetime_handlers.h"
#include "intercept/pointer_handlers.h"
#include "intercept/transfer.h"
#include "recorder/unchecked.h"

namespace clsan {
namespace {

using Use = Access::Use;

// Takes the wait list and the event, and returns what the driver has mapped, or null.
using Enqueue = absl::FunctionRef<void*(Mapping&, WaitList, cl_event*)>;

void ListMap(Lock& lock, Mapping& mapping) {
  mapping.Target().storage.Edit().mappings.emplace(mapping.pointer, &mapping);
  TellChecks<&Check::Mapped>(lock, mapping);
}

// The latest that has this pointer, or null.
Ref<Mapping> UnlistMap(Lock& lock, Call& call, Memory& memory, const void* pointer) {
  auto& open = memory.storage.Edit().mappings;
  const auto after = open.upper_bound(pointer);
  if (after == open.begin() || std::prev(after)->first != pointer) return nullptr;
  Ref<Mapping> mapping = std::move(open.extract(std::prev(after)).mapped());
  TellChecks<&Check::Unmapping>(lock, call, *mapping);
  return mapping;
}

// An image has `pixels`, and no `part`. Returns the program's pointer, or null.
void* OpenMap(ApiCommand& command, Memory& memory, cl_map_flags flags, Extent part, Enqueue enqueue,
              const Pixels* pixels = nullptr) {
  const auto mapping = MakeRef<Mapping>(memory, flags);
  mapping->created = command.call.Site();
  mapping->offset = part.begin;
  mapping->size = part.Size();
  if (pixels) mapping->pixels = PackedBox(memory, *pixels);
  const auto& usage = memory.root->usage;
  {
    Lock lock;
    ++usage->open_maps;  // Ahead of the driver, so that no other thread starts a check in between.
    TellChecks<&Check::PlanningMap>(lock, *mapping);
  }
  command.mapping = mapping.get();
  Access& access =
      command.accesses.emplace_back(Access::Of(memory, mapping->fills_bands ? Use::kDiscards : Use::kMaps));
  if (!part.Empty()) access.extent = {memory.origin + part.begin, memory.origin + part.end};
  access.box = mapping->pixels;

  void* mapped = nullptr;
  Submit(command, [&](WaitList list, cl_event* event) {
    mapping->fills_bands = access.use == Use::kDiscards;
    mapped = enqueue(*mapping, list, event);
    return mapped ? CL_SUCCESS : command.call.MapError();
  });
  Lock lock;
  if (!mapped) {
    --usage->open_maps;
    return nullptr;
  }
  mapping->pointer = static_cast<uint8_t*>(mapped) + (mapping->through_parent ? mapping->front.size : 0);
  mapping->ticket = command.ticket;
  ledger::Track(lock, mapping);
  ListMap(lock, *mapping);
  return mapping->pointer;
}

// For a map that takes in its margins.
cl_map_flags DriverFlags(const Mapping& mapping) {
  if (mapping.by_hand) return CL_MAP_READ;
  const bool keeps_bands = (mapping.front.is_band || mapping.back.is_band) && !mapping.fills_bands;
  return mapping.flags == CL_MAP_WRITE_INVALIDATE_REGION && keeps_bands ? CL_MAP_WRITE : mapping.flags;
}

size_t DriverSize(const Mapping& mapping) { return mapping.front.size + mapping.size + mapping.back.size; }

// `enqueue` gets null for a map that clsan does not know.
cl_int CloseMap(ApiCommand& command, Memory& memory, void* pointer,
                absl::FunctionRef<cl_int(const Mapping*, WaitList, cl_event*)> enqueue) {
  const StackId site = command.call.Site();
  Ref<Mapping> mapping;
  {
    // Ahead of the driver, which may run the next command and its callback at once.
    Lock lock;
    mapping = UnlistMap(lock, command.call, memory, pointer);
    if (const Mapping* last = memory.storage->last_unmapped.get();
        !mapping && !Blind() && last && last->pointer == pointer) {
      ReportOverRelease(lock, *last, command.call.Name(), site);
      return CL_INVALID_VALUE;
    }
  }
  command.accesses.push_back(Access::Of(memory, Use::kUnmaps));
  command.unmapped = mapping.get();
  const cl_int error =
      Submit(command, [&](WaitList list, cl_event* event) { return enqueue(mapping.get(), list, event); });
  if (!mapping) return error;
  Lock lock;
  if (error != CL_SUCCESS) {
    ListMap(lock, *mapping);
    return error;
  }
  mapping->unmap_is_gated = command.position.gated;
  --memory.root->usage->open_maps;
  memory.storage.Edit().last_unmapped = mapping;
  ledger::Release(lock, *mapping, site);
  return error;
}

}  // namespace

void DropMaps(Lock& lock, Memory& memory) {
  for (const auto& [pointer, mapping] : std::exchange(memory.storage.Edit().mappings, {})) {
    --memory.usage->open_maps;
    ledger::Release(lock, *mapping, kNoStack);
  }
}

namespace handlers {

void* Map(CLSAN_CALL(clEnqueueMapBuffer)& call, cl_command_queue queue, cl_mem handle, cl_bool blocking,
          cl_map_flags flags, size_t offset, size_t size, cl_uint, const cl_event*, cl_event*, cl_int* error) {
  Memory* memory = call.FindMemory(handle);
  if (!IsAdmitted(call, memory, Run{offset, size})) return call.Fail(CL_INVALID_VALUE);
  ApiCommand command(call);
  command.blocking = blocking;
  if (!memory || !memory->IsLinear()) return command.Submit(call);
  return OpenMap(
      command, *memory, flags, {offset, offset + size}, [&](const Mapping& mapping, WaitList list, cl_event* event) {
        call.arguments = {queue, handle, blocking, flags, offset, size, list.count, list.events, event, error};
        if (mapping.through_parent) {
          call.arguments = {queue,
                            PaddedTarget(*memory),
                            blocking,
                            DriverFlags(mapping),
                            OriginInHiddenParent(*memory) + offset - mapping.front.size,
                            DriverSize(mapping),
                            list.count,
                            list.events,
                            event,
                            error};
        }
        return call.Forward();
      });
}

void* MapImage(CLSAN_CALL(clEnqueueMapImage)& call, cl_command_queue queue, cl_mem handle, cl_bool blocking,
               cl_map_flags flags, const size_t* origin, const size_t* region, size_t* row_pitch, size_t* slice_pitch,
               cl_uint, const cl_event*, cl_event*, cl_int* error) {
  Memory* memory = call.FindMemory(handle);
  if (!IsAdmitted(call, memory, Pixels{origin, region})) return call.Fail(CL_INVALID_VALUE);
  ApiCommand command(call);
  command.blocking = blocking;
  if (!memory) return command.Submit(call);
  if (!blocking) {
    Lock lock;
    // The driver will write to memory whose extent clsan does not know.
    TellChecks<&Check::HostWritesUnseen>(lock);
  }
  const Pixels pixels{origin, region};
  const auto enqueue = [&](Mapping& mapping, WaitList list, cl_event* event) {
    call.arguments = {queue,     handle,      blocking,   flags,       origin, region,
                      row_pitch, slice_pitch, list.count, list.events, event,  error};
    void* mapped = call.Forward();
    if (const ImageGeometry* image = memory->storage->geometry.get(); mapped && image && row_pitch) {
      const size_t slice = slice_pitch ? *slice_pitch : 0;
      mapping.image_bytes = region[0] * image->pixel_size +
                            (region[1] - 1) * (image->is_1d_array ? slice : *row_pitch) + (region[2] - 1) * slice;
    }
    return mapped;
  };
  return OpenMap(command, *memory, flags, {}, enqueue, &pixels);
}

cl_int Unmap(CLSAN_CALL(clEnqueueUnmapMemObject)& call, cl_command_queue queue, cl_mem handle, void* pointer, cl_uint,
             const cl_event*, cl_event*) {
  Memory* memory = call.FindMemory(handle);
  ApiCommand command(call);
  if (!memory) return command.Submit(call);
  return CloseMap(command, *memory, pointer, [&](const Mapping* mapping, WaitList list, cl_event* event) {
    std::optional<OwnedEvent> written;
    if (mapping && mapping->through_parent) {
      handle = PaddedTarget(*memory);
      pointer = mapping->pointer - mapping->front.size;
    }
    if (mapping && mapping->by_hand && mapping->Writes()) {
      cl_event write = nullptr;
      const cl_int error =
          Driver().clEnqueueWriteBuffer(queue, handle, CL_FALSE, OriginInHiddenParent(*memory) + mapping->offset,
                                        mapping->size, mapping->pointer, list.count, list.events, &write);
      if (error != CL_SUCCESS) return error;
      list = {1, &written.emplace(write).Get()};
    }
    call.arguments = {queue, handle, pointer, list.count, list.events, event};
    return call.Forward();
  });
}

cl_int MapPointer(CLSAN_CALL(clEnqueueSVMMap)& call, cl_command_queue queue, cl_bool blocking, cl_map_flags flags,
                  void* pointer, size_t size, cl_uint, const cl_event*, cl_event*) {
  Memory* memory = ResolvePointer(call, pointer);
  const size_t offset = memory ? OffsetIn(*memory, pointer) : 0;
  if (call.Refusal() != CL_SUCCESS || !IsAdmitted(call, memory, Run{offset, size})) return CL_INVALID_VALUE;
  ApiCommand command(call);
  command.blocking = blocking;
  if (memory && memory->IsFineGrained()) command.accesses.push_back(Access::Of(*memory, Use::kMaps));
  if (!memory || memory->IsFineGrained()) return command.Submit(call);
  cl_int error = CL_SUCCESS;
  OpenMap(command, *memory, flags, {offset, offset + size},
          [&](const Mapping& mapping, WaitList list, cl_event* event) {
            const bool wider = mapping.through_parent;
            void* start = static_cast<char*>(pointer) - (wider ? mapping.front.size : 0);
            call.arguments = {queue,
                              blocking,
                              wider ? DriverFlags(mapping) : flags,
                              start,
                              wider ? DriverSize(mapping) : size,
                              list.count,
                              list.events,
                              event};
            error = call.map_error = call.Forward();
            return error == CL_SUCCESS ? start : nullptr;
          });
  return error;
}

cl_int UnmapPointer(CLSAN_CALL(clEnqueueSVMUnmap)& call, cl_command_queue queue, void* pointer, cl_uint,
                    const cl_event*, cl_event*) {
  Memory* memory = ResolvePointer(call, pointer);
  if (call.Refusal() != CL_SUCCESS) return CL_INVALID_VALUE;
  ApiCommand command(call);
  if (memory && memory->IsFineGrained()) command.accesses.push_back(Access::Of(*memory, Use::kUnmaps));
  if (!memory || memory->IsFineGrained()) return command.Submit(call);
  return CloseMap(command, *memory, pointer, [&](const Mapping* mapping, WaitList list, cl_event* event) {
    call.arguments = {queue, mapping && mapping->through_parent ? mapping->pointer - mapping->front.size : pointer,
                      list.count, list.events, event};
    return call.Forward();
  });
}

}  // namespace handlers

}  // namespace clsan
