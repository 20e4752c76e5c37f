#pragma once

#include "host/bounds.h"
#include "intercept/command.h"
#include "intercept/command_buffer_handlers.h"

// Reads, writes, copies, fills and maps of memory objects.
namespace clsan {

// PoCL before 7 crashes on a sub-buffer in a rectangular or image copy. For such a driver this turns a padded buffer
// and an offset into the hidden parent and an offset.
void AvoidSubBuffer(const Memory* memory, cl_mem& handle, size_t& offset);
// `room` takes the new origin.
void AvoidSubBuffer(const Memory* memory, cl_mem& handle, const size_t*& origin, std::array<size_t, 3>& room);

void CountMap(Memory* memory, int change);

// Submits or records a command on the memory that it names, unless its range did not fit.
template <class Typed>
auto SubmitTransfer(Typed& call, bool fits, [[maybe_unused]] cl_bool blocking = CL_FALSE) {
  if (!fits || call.Refusal() != CL_SUCCESS) return call.Fail(CL_INVALID_VALUE);
  if constexpr (Typed::kRecords) {
    return handlers::Record(call);
  } else {
    Command command(call);
    command.UseNamedMemory();
    command.blocking = blocking;
    return command.Submit(call);
  }
}

// Whether `size` bytes from `pointer` stay inside its allocation, if it lies in one.
bool FitsAllocation(Call& call, const void* pointer, size_t size);

void* SubmitMap(auto& call, Memory* memory, bool fits, cl_bool blocking) {
  CountMap(memory, +1);  // Ahead of the driver, so that no other thread starts a check in between.
  void* pointer = SubmitTransfer(call, fits, blocking);
  if (!pointer) CountMap(memory, -1);
  return pointer;
}

namespace handlers {

cl_int Transfer(auto& call, cl_command_queue, cl_mem buffer, cl_bool blocking, size_t offset, size_t size,
                auto... /*rest*/) {
  return SubmitTransfer(call, host::Fits(call, call.FindMemory(buffer), offset, size), blocking);
}

cl_int TransferRect(auto& call, cl_command_queue, cl_mem buffer, cl_bool blocking, const size_t* origin,
                    const size_t* /*host_origin*/, const size_t* region, size_t row_pitch, size_t slice_pitch,
                    auto... /*rest*/) {
  return SubmitTransfer(call, host::Fits(call, call.FindMemory(buffer), {origin, region, row_pitch, slice_pitch}),
                        blocking);
}

cl_int TransferImage(auto& call, cl_command_queue, cl_mem image, cl_bool blocking, const size_t* origin,
                     const size_t* region, auto... /*rest*/) {
  return SubmitTransfer(call, host::FitsImage(call, call.FindMemory(image), origin, region), blocking);
}

cl_int Copy(auto& call, cl_command_queue, cl_mem from, cl_mem to, size_t from_offset, size_t to_offset, size_t size,
            auto... /*rest*/) {
  return SubmitTransfer(call, host::Fits(call, call.FindMemory(from), from_offset, size) &&
                                  host::Fits(call, call.FindMemory(to), to_offset, size));
}

cl_int CopyRect(auto& call, cl_command_queue, cl_mem from, cl_mem to, const size_t* from_origin,
                const size_t* to_origin, const size_t* region, size_t from_row, size_t from_slice, size_t to_row,
                size_t to_slice, auto... /*rest*/) {
  const bool fits = host::Fits(call, call.FindMemory(from), {from_origin, region, from_row, from_slice}) &&
                    host::Fits(call, call.FindMemory(to), {to_origin, region, to_row, to_slice});
  std::array<std::array<size_t, 3>, 2> origins{};
  AvoidSubBuffer(call.FindMemory(from), call.template Operand<1>(), call.template Operand<3>(), origins[0]);
  AvoidSubBuffer(call.FindMemory(to), call.template Operand<2>(), call.template Operand<4>(), origins[1]);
  return SubmitTransfer(call, fits);
}

cl_int CopyImage(auto& call, cl_command_queue, cl_mem from, cl_mem to, const size_t* from_origin,
                 const size_t* to_origin, const size_t* region, auto... /*rest*/) {
  return SubmitTransfer(call, host::FitsImage(call, call.FindMemory(from), from_origin, region) &&
                                  host::FitsImage(call, call.FindMemory(to), to_origin, region));
}

cl_int CopyImageToBuffer(auto& call, cl_command_queue, cl_mem from, cl_mem to, const size_t* origin,
                         const size_t* region, size_t offset, auto... /*rest*/) {
  const Memory* image = call.FindMemory(from);
  AvoidSubBuffer(call.FindMemory(to), call.template Operand<2>(), call.template Operand<5>());
  return SubmitTransfer(call, host::FitsImage(call, image, origin, region) &&
                                  host::Fits(call, call.FindMemory(to), offset, host::PackedSize(image, region)));
}

cl_int CopyBufferToImage(auto& call, cl_command_queue, cl_mem from, cl_mem to, size_t offset, const size_t* origin,
                         const size_t* region, auto... /*rest*/) {
  const Memory* image = call.FindMemory(to);
  AvoidSubBuffer(call.FindMemory(from), call.template Operand<1>(), call.template Operand<3>());
  return SubmitTransfer(call, host::FitsImage(call, image, origin, region) &&
                                  host::Fits(call, call.FindMemory(from), offset, host::PackedSize(image, region)));
}

cl_int Fill(auto& call, cl_command_queue, cl_mem buffer, const void* /*pattern*/, size_t /*pattern_size*/,
            size_t offset, size_t size, auto... /*rest*/) {
  return SubmitTransfer(call, host::Fits(call, call.FindMemory(buffer), offset, size));
}

cl_int FillImage(auto& call, cl_command_queue, cl_mem image, const void* /*color*/, const size_t* origin,
                 const size_t* region, auto... /*rest*/) {
  return SubmitTransfer(call, host::FitsImage(call, call.FindMemory(image), origin, region));
}

cl_int CopyPointer(auto& call, cl_command_queue, cl_bool blocking, void* to, const void* from, size_t size,
                   auto... /*rest*/) {
  return SubmitTransfer(call, FitsAllocation(call, from, size) && FitsAllocation(call, to, size), blocking);
}

cl_int RecordCopyPointer(auto& call, cl_command_queue queue, auto... rest) {
  return CopyPointer(call, queue, CL_FALSE, rest...);
}

cl_int FillPointer(auto& call, cl_command_queue, void* to, const void* /*pattern*/, size_t /*pattern_size*/,
                   size_t size, auto... /*rest*/) {
  return SubmitTransfer(call, FitsAllocation(call, to, size));
}

cl_int SetPointer(auto& call, cl_command_queue, void* to, cl_int /*value*/, size_t size, auto... /*rest*/) {
  return SubmitTransfer(call, FitsAllocation(call, to, size));
}

cl_int Advise(auto& call, cl_command_queue, const void* pointer, size_t size, auto... /*rest*/) {
  return SubmitTransfer(call, FitsAllocation(call, pointer, size));
}

cl_int MapPointer(auto& call, cl_command_queue, cl_bool blocking, cl_map_flags, void* pointer, size_t size,
                  auto... /*rest*/) {
  return SubmitTransfer(call, FitsAllocation(call, pointer, size), blocking);
}

cl_int UnmapPointer(auto& call, cl_command_queue, void* pointer, auto... /*rest*/) {
  return SubmitTransfer(call, FitsAllocation(call, pointer, 0));
}

void* Map(auto& call, cl_command_queue, cl_mem buffer, cl_bool blocking, cl_map_flags, size_t offset, size_t size,
          auto... /*rest*/) {
  Memory* memory = call.FindMemory(buffer);
  return SubmitMap(call, memory, host::Fits(call, memory, offset, size), blocking);
}

void* MapImage(auto& call, cl_command_queue, cl_mem image, cl_bool blocking, cl_map_flags, const size_t* origin,
               const size_t* region, auto... /*rest*/) {
  Memory* memory = call.FindMemory(image);
  return SubmitMap(call, memory, host::FitsImage(call, memory, origin, region), blocking);
}

cl_int Unmap(auto& call, cl_command_queue, cl_mem handle, auto... /*rest*/) {
  const cl_int error = SubmitTransfer(call, /*fits=*/true);
  if (error == CL_SUCCESS) CountMap(call.FindMemory(handle), -1);
  return error;
}

}  // namespace handlers
}  // namespace clsan
