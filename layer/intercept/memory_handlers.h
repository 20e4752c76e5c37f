#pragma once

#include "intercept/lifetime_handlers.h"

// Creating and querying buffers, images and pipes.
namespace clsan {

// Takes the size and the flags from the driver. `backing` is the object whose storage an image shares.
Ref<Memory> DescribeMemory(cl_mem handle, ObjectType type, bool foreign, const Ref<Memory>& backing = nullptr);

// Resolves the object that an image is to be made over.
Ref<Memory> FindBacking(Call& call, const cl_image_desc* description);

// For a driver that refuses an image over a sub-buffer, which a padded buffer is. `description` is the call's argument.
cl_mem CreateImageOverAlias(Call& call, const Ref<Memory>& buffer, const cl_image_desc*& description,
                            absl::FunctionRef<cl_mem()> forward);

namespace handlers {

cl_int GetImageInfo(CLSAN_CALL(clGetImageInfo)& call, cl_mem handle, cl_image_info name, size_t, void* value, size_t*);

cl_mem CreateBuffer(CLSAN_CALL(clCreateBuffer)& call, cl_context context, cl_mem_flags flags, size_t size,
                    void* host_pointer, cl_int* error);
cl_mem CreateBufferWithProperties(CLSAN_CALL(clCreateBufferWithProperties)& call, cl_context context,
                                  const cl_mem_properties* properties, cl_mem_flags flags, size_t size,
                                  void* host_pointer, cl_int* error);
cl_mem CreateSubBuffer(CLSAN_CALL(clCreateSubBuffer)& call, cl_mem buffer, cl_mem_flags flags,
                       cl_buffer_create_type type, const void* info, cl_int* error);

cl_mem CreateSharedBuffer(auto& call, auto... /*arguments*/) {
  return Create(call, [](cl_mem handle) { return DescribeMemory(handle, ObjectType::kBuffer, /*foreign=*/true); });
}

cl_mem CreatePipe(auto& call, auto... /*arguments*/) {
  return Create(call, [](cl_mem handle) { return DescribeMemory(handle, ObjectType::kPipe, /*foreign=*/false); });
}

template <class Typed>
cl_mem CreateImage(Typed& call, auto... /*arguments*/) {
  Ref<Memory> backing;
  if constexpr (Typed::template kHas<const cl_image_desc*>) {
    backing = FindBacking(call, std::get<const cl_image_desc*>(call.arguments));
    if (call.Refusal() != CL_SUCCESS) return call.Fail(CL_INVALID_IMAGE_DESCRIPTOR);
    const Images images =
        backing && backing->padding ? backing->context->profile.images_over_sub_buffers : Images::kWork;
    if (images == Images::kAlias || images == Images::kCopy) {
      return CreateImageOverAlias(call, backing, std::get<const cl_image_desc*>(call.arguments),
                                  [&] { return call.Forward(); });
    }
  }
  // An image that another API made comes without a format.
  bool foreign = !Typed::template kHas<const cl_image_format*>;
  if constexpr (Typed::template kHas<const cl_mem_properties*>) {
    const cl_mem_properties* properties = std::get<const cl_mem_properties*>(call.arguments);
    foreign = foreign || (properties && *properties != 0);
  }
  return Create(call, [&](cl_mem handle) { return DescribeMemory(handle, ObjectType::kImage, foreign, backing); });
}

cl_int GetMemoryInfo(CLSAN_CALL(clGetMemObjectInfo)& call, cl_mem handle, cl_mem_info name, size_t room, void* value,
                     size_t* size);

using MemoryDestructor = void(CL_CALLBACK*)(cl_mem, void*);
cl_int SetMemoryDestructor(CLSAN_CALL(clSetMemObjectDestructorCallback)& call, cl_mem handle, MemoryDestructor callback,
                           void* data);

}  // namespace handlers
}  // namespace clsan
