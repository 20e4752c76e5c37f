#include "intercept/memory_handlers.h"

#include "guards/padding.h"

namespace clsan {
namespace {

Ref<Memory> NewMemory(ObjectType type, cl_mem_flags flags, size_t size, bool foreign) {
  auto memory = std::make_shared<Memory>(type);
  memory->flags = flags;
  memory->size = size;
  memory->foreign = foreign;
  memory->end_is_observable = foreign || (flags & CL_MEM_USE_HOST_PTR);
  return memory;
}

std::unique_ptr<ImageGeometry> MeasureImage(cl_mem image) {
  const auto measure = [&](cl_image_info name) { return Query<size_t>(Driver().clGetImageInfo, image, name); };
  const size_t width = measure(CL_IMAGE_WIDTH);
  std::array<size_t, 3> extent{width, 0, 0};
  switch (Query<cl_mem_object_type>(Driver().clGetMemObjectInfo, image, CL_MEM_TYPE)) {
    case CL_MEM_OBJECT_IMAGE1D_ARRAY:
      extent = {width, measure(CL_IMAGE_ARRAY_SIZE), 0};
      break;
    case CL_MEM_OBJECT_IMAGE2D:
      extent = {width, measure(CL_IMAGE_HEIGHT), 0};
      break;
    case CL_MEM_OBJECT_IMAGE2D_ARRAY:
      extent = {width, measure(CL_IMAGE_HEIGHT), measure(CL_IMAGE_ARRAY_SIZE)};
      break;
    case CL_MEM_OBJECT_IMAGE3D:
      extent = {width, measure(CL_IMAGE_HEIGHT), measure(CL_IMAGE_DEPTH)};
      break;
    default:
      break;
  }
  return std::make_unique<ImageGeometry>(ImageGeometry{extent, measure(CL_IMAGE_ELEMENT_SIZE)});
}

void MakeViewOf(Memory& view, const Ref<Memory>& parent, size_t origin) {
  view.owner = parent;
  view.root = parent->root;
  view.origin = parent->origin + origin;
  if (!(view.flags & kKernelAccessFlags)) view.flags |= parent->flags & kKernelAccessFlags;
}

cl_mem MakeBuffer(Call& call, Context* context, const Ref<Memory>& memory, const void* host_pointer, cl_int* error,
                  FunctionRef<cl_mem()> forward) {
  memory->created = call.Site();
  memory->context = context;
  if (context) memory->owner = context->shared_from_this();
  MakeRoom(context, memory->size);
  cl_mem handle = guards::CreatePaddedBuffer(memory, host_pointer);
  if (handle && error) *error = CL_SUCCESS;
  if (!handle) handle = forward();
  if (handle) TrackCreated(call, memory, handle);
  return handle;
}

struct DestructorCall {
  handlers::MemoryDestructor callback;
  void* data;
  Ref<Memory> memory;
};

void CL_CALLBACK RunDestructor(cl_mem /*destroyed*/, void* pending) {
  const std::unique_ptr<DestructorCall> call(static_cast<DestructorCall*>(pending));
  Memory& memory = *call->memory;
  {
    Lock lock;
    if (std::exchange(memory.awaits_destructor, false) && memory.Dead() && memory.context)
      --memory.context->awaited_destructors;
    if (!memory.IsView()) memory.usage.pending.MarkAllWaited(lock);
  }
  const CallbackScope scope;
  call->callback(memory.Get(), call->data);
}

}  // namespace

Ref<Memory> DescribeMemory(cl_mem handle, ObjectType type, bool foreign, const Ref<Memory>& backing) {
  const auto info = Driver().clGetMemObjectInfo;
  Ref<Memory> memory = NewMemory(type, Query<cl_mem_flags>(info, handle, CL_MEM_FLAGS),
                                 Query<size_t>(info, handle, CL_MEM_SIZE), foreign);
  if (type == ObjectType::kImage) memory->geometry = MeasureImage(handle);
  if (backing) MakeViewOf(*memory, backing, 0);
  return memory;
}

Ref<Memory> FindBacking(Call& call, const cl_image_desc* description) {
  // Programs leave the field unset for the types that cannot have one.
  if (!description ||
      (description->image_type != CL_MEM_OBJECT_IMAGE1D_BUFFER && description->image_type != CL_MEM_OBJECT_IMAGE2D))
    return nullptr;
  Lock lock;
  call.Resolve(lock, description->buffer, HandleType::kMemory, Call::Role::kUsed);
  Memory* backing = call.Find<Memory>(description->buffer);
  return backing ? backing->Share<Memory>() : nullptr;
}

namespace handlers {

cl_mem CreateBuffer(CLSAN_CALL(clCreateBuffer)& call, cl_context context, cl_mem_flags flags, size_t size,
                    void* host_pointer, cl_int* error) {
  return MakeBuffer(call, call.Find<Context>(context), NewMemory(ObjectType::kBuffer, flags, size, /*foreign=*/false),
                    host_pointer, error, [&] { return call.Forward(); });
}

cl_mem CreateBufferWithProperties(CLSAN_CALL(clCreateBufferWithProperties)& call, cl_context context,
                                  const cl_mem_properties* properties, cl_mem_flags flags, size_t size,
                                  void* host_pointer, cl_int* error) {
  const Ref<Memory> memory = NewMemory(ObjectType::kBuffer, flags, size, /*foreign=*/properties && *properties != 0);
  memory->has_empty_properties = properties && *properties == 0;
  return MakeBuffer(call, call.Find<Context>(context), memory, host_pointer, error, [&] { return call.Forward(); });
}

cl_mem CreateSubBuffer(CLSAN_CALL(clCreateSubBuffer)& call, cl_mem buffer, cl_mem_flags flags,
                       cl_buffer_create_type type, const void* info, cl_int* error) {
  Memory* parent = call.Find<Memory>(buffer);
  const auto* region = type == CL_BUFFER_CREATE_TYPE_REGION ? static_cast<const cl_buffer_region*>(info) : nullptr;
  const bool padded = parent && parent->guard;
  if (padded) std::get<0>(call.arguments) = guards::HiddenParent(*parent);
  cl_mem handle = padded && region ? guards::CreateSiblingBuffer(*parent, flags, *region, error) : call.Forward();
  if (!handle) return nullptr;

  const Ref<Memory> memory = NewMemory(ObjectType::kSubBuffer, flags, region ? region->size : 0, /*foreign=*/!parent);
  if (parent) MakeViewOf(*memory, parent->Share<Memory>(), region ? region->origin : 0);
  if (padded) {
    Lock lock;
    memory->parent_borrow = BorrowObject(lock, *parent);
  }
  TrackCreated(call, memory, handle);
  return handle;
}

cl_int GetMemoryInfo(CLSAN_CALL(clGetMemObjectInfo)& call, cl_mem handle, cl_mem_info name, size_t room, void* value,
                     size_t* size) {
  const Memory* memory = call.Find<Memory>(handle);
  if (!memory) return call.Forward();
  if (name == CL_MEM_REFERENCE_COUNT && memory->context) {
    Lock lock;
    memory->context->quarantine.Drain(lock);
  }
  cl_int error = call.Forward();
  if (error != CL_SUCCESS) return error;
  if (value) guards::HidePadding(*memory, name, value);
  if (name == CL_MEM_REFERENCE_COUNT && value) {
    const Lock lock;
    if (const Ref<Borrow> borrow = memory->borrow.lock())
      *static_cast<cl_uint*>(value) -= static_cast<cl_uint>(borrow->withheld_releases.size());
  }
  // A sub-buffer has no properties, which is not the same as an empty list.
  if (name == CL_MEM_PROPERTIES && memory->guard && memory->has_empty_properties) {
    if (value && room < sizeof(cl_mem_properties)) return CL_INVALID_VALUE;
    if (value) *static_cast<cl_mem_properties*>(value) = 0;
    if (size) *size = sizeof(cl_mem_properties);
  }
  return error;
}

cl_int SetMemoryDestructor(CLSAN_CALL(clSetMemObjectDestructorCallback)& call, cl_mem handle, MemoryDestructor callback,
                           void* data) {
  Memory* memory = call.Find<Memory>(handle);
  if (!memory || !callback) return call.Forward();
  auto pending = std::make_unique<DestructorCall>(DestructorCall{callback, data, memory->Share<Memory>()});
  call.arguments = {memory->guard ? guards::HiddenParent(*memory) : handle, RunDestructor, pending.get()};
  const cl_int error = call.Forward();
  if (error != CL_SUCCESS) return error;
  std::ignore = pending.release();
  const Lock lock;
  memory->end_is_observable = memory->awaits_destructor = true;
  return error;
}

}  // namespace handlers
}  // namespace clsan
