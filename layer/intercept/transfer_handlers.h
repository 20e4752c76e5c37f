#pragma once

#include "intercept/transfer.h"

namespace clsan::handlers {

// Reads, writes, copies and fills.

inline constexpr Access::Use kReads = Access::Use::kReads;
inline constexpr Access::Use kWrites = Access::Use::kWrites;

// An upload takes a pointer to const. These say what it does to the object, and to the host's memory.
template <class Data>
inline constexpr Access::Use kOnDevice = std::is_const_v<Data> ? kWrites : kReads;
template <class Data>
inline constexpr Access::Use kOnHost = std::is_const_v<Data> ? kReads : kWrites;

template <class Data>
cl_int TransferBuffer(auto& call, cl_command_queue, cl_mem buffer, cl_bool blocking, size_t offset, size_t size,
                      Data* data, auto... /*rest*/) {
  return Transfer(call)
      .Buffer(kOnDevice<Data>, buffer, offset, size)
      .Pointer(kOnHost<Data>, data, size)
      .Submit(call, blocking);
}

template <class Data>
cl_int TransferRect(auto& call, cl_command_queue, cl_mem buffer, cl_bool blocking, const size_t* origin,
                    const size_t* host_origin, const size_t* region, size_t row_pitch, size_t slice_pitch,
                    size_t host_row_pitch, size_t host_slice_pitch, Data* data, auto... /*rest*/) {
  // The parent has no host-access flags, so a call that they forbid keeps its handle.
  std::array<size_t, 3> moved{};
  const Memory* memory = call.FindMemory(buffer);
  const cl_mem_flags forbidding =
      CL_MEM_HOST_NO_ACCESS | (std::is_const_v<Data> ? CL_MEM_HOST_READ_ONLY : CL_MEM_HOST_WRITE_ONLY);
  if (memory && !((memory->flags | memory->root->flags) & forbidding))
    AvoidSubBuffer(memory, call.template Operand<1>(), call.template Operand<3>(), moved);
  return Transfer(call)
      .Buffer(kOnDevice<Data>, buffer, {origin, region, row_pitch, slice_pitch})
      .Host(kOnHost<Data>, data, {host_origin, region, host_row_pitch, host_slice_pitch})
      .Submit(call, blocking);
}

template <class Data>
cl_int TransferImage(auto& call, cl_command_queue, cl_mem image, cl_bool blocking, const size_t* origin,
                     const size_t* region, size_t row_pitch, size_t slice_pitch, Data* data, auto... /*rest*/) {
  return Transfer(call)
      .Image(kOnDevice<Data>, image, origin, region)
      .HostImage(kOnHost<Data>, data, image, region, row_pitch, slice_pitch)
      .Submit(call, blocking);
}

cl_int Copy(auto& call, cl_command_queue, cl_mem from, cl_mem to, size_t from_offset, size_t to_offset, size_t size,
            auto... /*rest*/) {
  return Transfer(call).Buffer(kReads, from, from_offset, size).Buffer(kWrites, to, to_offset, size).Submit(call);
}

cl_int CopyRect(auto& call, cl_command_queue, cl_mem from, cl_mem to, const size_t* from_origin,
                const size_t* to_origin, const size_t* region, size_t from_row, size_t from_slice, size_t to_row,
                size_t to_slice, auto... /*rest*/) {
  std::array<std::array<size_t, 3>, 2> origins{};
  AvoidSubBuffer(call.FindMemory(from), call.template Operand<1>(), call.template Operand<3>(), origins[0]);
  AvoidSubBuffer(call.FindMemory(to), call.template Operand<2>(), call.template Operand<4>(), origins[1]);
  return Transfer(call)
      .Buffer(kReads, from, {from_origin, region, from_row, from_slice})
      .Buffer(kWrites, to, {to_origin, region, to_row, to_slice})
      .Submit(call);
}

cl_int CopyImage(auto& call, cl_command_queue, cl_mem from, cl_mem to, const size_t* from_origin,
                 const size_t* to_origin, const size_t* region, auto... /*rest*/) {
  return Transfer(call).Image(kReads, from, from_origin, region).Image(kWrites, to, to_origin, region).Submit(call);
}

cl_int CopyImageToBuffer(auto& call, cl_command_queue, cl_mem from, cl_mem to, const size_t* origin,
                         const size_t* region, size_t offset, auto... /*rest*/) {
  AvoidSubBuffer(call.FindMemory(to), call.template Operand<2>(), call.template Operand<5>());
  return Transfer(call)
      .Image(kReads, from, origin, region)
      .Buffer(kWrites, to, offset, PackedSize(call.FindMemory(from), region))
      .Submit(call);
}

cl_int CopyBufferToImage(auto& call, cl_command_queue, cl_mem from, cl_mem to, size_t offset, const size_t* origin,
                         const size_t* region, auto... /*rest*/) {
  AvoidSubBuffer(call.FindMemory(from), call.template Operand<1>(), call.template Operand<3>());
  return Transfer(call)
      .Image(kWrites, to, origin, region)
      .Buffer(kReads, from, offset, PackedSize(call.FindMemory(to), region))
      .Submit(call);
}

cl_int Fill(auto& call, cl_command_queue, cl_mem buffer, const void* /*pattern*/, size_t pattern_size, size_t offset,
            size_t size, auto... /*rest*/) {
  return Transfer(call).Buffer(kWrites, buffer, offset, size).Pattern(pattern_size).Submit(call);
}

cl_int FillImage(auto& call, cl_command_queue, cl_mem image, const void* /*color*/, const size_t* origin,
                 const size_t* region, auto... /*rest*/) {
  return Transfer(call).Image(kWrites, image, origin, region).Submit(call);
}

cl_int CopyPointer(auto& call, cl_command_queue, cl_bool blocking, void* to, const void* from, size_t size,
                   auto... /*rest*/) {
  return Transfer(call).Pointer(kReads, from, size).Pointer(kWrites, to, size).Submit(call, blocking);
}

cl_int RecordCopyPointer(auto& call, cl_command_queue queue, auto... rest) {
  return CopyPointer(call, queue, CL_FALSE, rest...);
}

cl_int FillPointer(auto& call, cl_command_queue, void* to, const void* /*pattern*/, size_t pattern_size, size_t size,
                   auto... /*rest*/) {
  return Transfer(call).Pointer(kWrites, to, size).Pattern(pattern_size).Submit(call);
}

cl_int SetPointer(auto& call, cl_command_queue, void* to, cl_int /*value*/, size_t size, auto... /*rest*/) {
  return Transfer(call).Pointer(kWrites, to, size).Submit(call);
}

cl_int Advise(auto& call, cl_command_queue, const void* pointer, size_t size, auto... /*rest*/) {
  return Transfer(call).Pointer(Access::Use::kMoves, pointer, size).Submit(call);
}

}  // namespace clsan::handlers
