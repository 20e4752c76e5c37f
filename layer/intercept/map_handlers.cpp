#include "intercept/map_handlers.h"

#include "guards/padding.h"
#include "host/bounds.h"
#include "host/loans.h"
#include "host/maps.h"
#include "intercept/command.h"
#include "intercept/lifetime_handlers.h"
#include "intercept/pointer_handlers.h"
#include "objects/allocations.h"
#include "objects/ledger.h"
#include "runtime/unchecked.h"

namespace clsan {
namespace {

using Use = Access::Use;

// Takes the wait list and the event, and returns what the driver has mapped, or null.
using Enqueue = FunctionRef<void*(Mapping&, WaitList, cl_event*)>;

// `part` is empty for an image. Returns the program's pointer, or null.
void* OpenMap(Command& command, Memory& memory, cl_map_flags flags, Extent part, Enqueue enqueue) {
  const auto mapping = std::make_shared<Mapping>(memory, flags);
  mapping->created = command.call.Site();
  mapping->offset = part.begin;
  mapping->size = part.Size();
  Usage& usage = memory.root->usage;
  {
    Lock lock;
    ++usage.open_maps;  // Ahead of the driver, so that no other thread starts a check in between.
    host::PlanMargins(lock, *mapping);
    if (mapping->Writes())
      usage.written.Cover(part.Empty() ? memory.InRoot()
                                       : Extent{memory.origin + part.begin, memory.origin + part.end});
  }
  Access& access =
      command.accesses.emplace_back(Access::Of(memory, mapping->fills_bands ? Use::kDiscards : Use::kMaps));
  if (!part.Empty()) access.extent = {memory.origin + part.begin, memory.origin + part.end};

  void* mapped = nullptr;
  command.Submit([&](WaitList list, cl_event* event) {
    mapping->fills_bands = access.use == Use::kDiscards;
    mapped = enqueue(*mapping, list, event);
    return mapped ? CL_SUCCESS : CL_MAP_FAILURE;
  });
  Lock lock;
  if (!mapped) {
    --usage.open_maps;
    return nullptr;
  }
  mapping->pointer = static_cast<uint8_t*>(mapped) + (mapping->through_parent ? mapping->front.size : 0);
  mapping->ticket = command.ticket;
  ledger::Track(lock, mapping);
  host::OpenMap(lock, mapping);
  host::ExpectWrites(lock, mapping->HostRange(), command.ticket);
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
cl_int CloseMap(Command& command, Memory& memory, void* pointer,
                FunctionRef<cl_int(const Mapping*, WaitList, cl_event*)> enqueue) {
  const StackId site = command.call.Site();
  Ref<Mapping> mapping;
  {
    // Ahead of the driver, which may run the next command and its callback at once.
    Lock lock;
    bool refused = false;
    mapping = host::CloseMap(lock, command.call, memory, pointer, refused);
    if (refused) return CL_INVALID_VALUE;
    if (mapping && !memory.root->more->host_pointer && !memory.IsPointer()) host::IgnoreFreesIn(mapping->HostRange());
  }
  command.accesses.push_back(Access::Of(memory, Use::kUnmaps));
  const cl_int error =
      command.Submit([&](WaitList list, cl_event* event) { return enqueue(mapping.get(), list, event); });
  if (!mapping) return error;
  Lock lock;
  if (error != CL_SUCCESS) {
    host::OpenMap(lock, mapping);
    return error;
  }
  // An image's unmap may write anywhere in its host memory.
  host::ExpectWrites(lock, mapping->size != 0 ? mapping->HostRange() : Extent{0, SIZE_MAX}, {});
  if (command.position.gated) {  // The host may go on writing until it opens the gate.
    mapping->skips.Add(Skip::kMapEdges);
    guards::SuspectHost(lock, *memory.root, /*unwatched=*/true);
  }
  --memory.root->usage.open_maps;
  memory.more.Edit().last_unmapped = mapping;
  ledger::Release(lock, *mapping, site, OnDeath);
  return error;
}

}  // namespace

void DropMaps(Lock& lock, Memory& memory) {
  for (const Ref<Mapping>& mapping : std::exchange(memory.more.Edit().mappings, {})) {
    mapping->ticket = {};
    --memory.usage.open_maps;
    ledger::Release(lock, *mapping, kNoStack, OnDeath);
  }
}

namespace handlers {

void* Map(CLSAN_CALL(clEnqueueMapBuffer)& call, cl_command_queue queue, cl_mem handle, cl_bool blocking,
          cl_map_flags flags, size_t offset, size_t size, cl_uint, const cl_event*, cl_event*, cl_int* error) {
  Memory* memory = call.FindMemory(handle);
  if (!host::Fits(call, memory, offset, size)) return call.Fail(CL_INVALID_VALUE);
  Command command(call);
  command.blocking = blocking;
  if (!memory || !memory->IsLinear()) return command.Submit(call);
  return OpenMap(
      command, *memory, flags, {offset, offset + size}, [&](const Mapping& mapping, WaitList list, cl_event* event) {
        call.arguments = {queue, handle, blocking, flags, offset, size, list.count, list.events, event, error};
        if (mapping.through_parent) {
          call.arguments = {queue,
                            guards::PaddedTarget(*memory),
                            blocking,
                            DriverFlags(mapping),
                            guards::OriginInHiddenParent(*memory) + offset - mapping.front.size,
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
  if (!host::FitsImage(call, memory, origin, region)) return call.Fail(CL_INVALID_VALUE);
  Command command(call);
  command.blocking = blocking;
  if (!memory) return command.Submit(call);
  if (!blocking) {
    Lock lock;
    host::StopWatchingUploads(lock);  // The driver will write to memory whose extent clsan does not know.
  }
  return OpenMap(command, *memory, flags, {}, [&](Mapping& mapping, WaitList list, cl_event* event) {
    call.arguments = {queue,     handle,      blocking,   flags,       origin, region,
                      row_pitch, slice_pitch, list.count, list.events, event,  error};
    void* mapped = call.Forward();
    if (const ImageGeometry* image = memory->more->geometry.get(); mapped && image && row_pitch) {
      const size_t slice = slice_pitch ? *slice_pitch : 0;
      mapping.image_bytes = region[0] * image->pixel_size +
                            (region[1] - 1) * (image->is_1d_array ? slice : *row_pitch) + (region[2] - 1) * slice;
    }
    return mapped;
  });
}

cl_int Unmap(CLSAN_CALL(clEnqueueUnmapMemObject)& call, cl_command_queue queue, cl_mem handle, void* pointer, cl_uint,
             const cl_event*, cl_event*) {
  Memory* memory = call.FindMemory(handle);
  Command command(call);
  if (!memory) return command.Submit(call);
  return CloseMap(command, *memory, pointer, [&](const Mapping* mapping, WaitList list, cl_event* event) {
    std::optional<OwnedEvent> written;
    if (mapping && mapping->through_parent) {
      handle = guards::PaddedTarget(*memory);
      pointer = mapping->pointer - mapping->front.size;
    }
    if (mapping && mapping->by_hand && mapping->Writes()) {
      cl_event write = nullptr;
      const cl_int error = Driver().clEnqueueWriteBuffer(
          queue, handle, CL_FALSE, guards::OriginInHiddenParent(*memory) + mapping->offset, mapping->size,
          mapping->pointer, list.count, list.events, &write);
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
  if (call.Refusal() != CL_SUCCESS || !host::Fits(call, memory, offset, size)) return CL_INVALID_VALUE;
  Command command(call);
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
            error = call.Forward();
            return error == CL_SUCCESS ? start : nullptr;
          });
  return error;
}

cl_int UnmapPointer(CLSAN_CALL(clEnqueueSVMUnmap)& call, cl_command_queue queue, void* pointer, cl_uint,
                    const cl_event*, cl_event*) {
  Memory* memory = ResolvePointer(call, pointer);
  if (call.Refusal() != CL_SUCCESS) return CL_INVALID_VALUE;
  Command command(call);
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
