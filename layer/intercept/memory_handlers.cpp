#include "intercept/memory_handlers.h"

#include "core/ledger/allocations.h"
#include "core/padding/padding.h"
#include "core/padding/siblings.h"
#include "intercept/api_command.h"
#include "recorder/unchecked.h"

namespace clsan {
namespace {

constexpr cl_mem_info kAllocationHandleIntel = 0x10050;

Ref<Memory> NewMemory(ObjectType type, cl_mem_flags flags, size_t size, bool foreign) {
  auto memory = MakeRef<Memory>(type);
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
  const auto type = Query<cl_mem_object_type>(Driver().clGetMemObjectInfo, image, CL_MEM_TYPE);
  switch (type) {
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
  return std::make_unique<ImageGeometry>(
      ImageGeometry{extent, measure(CL_IMAGE_ELEMENT_SIZE), type == CL_MEM_OBJECT_IMAGE1D_ARRAY,
                    Query<cl_uint>(Driver().clGetImageInfo, image, CL_IMAGE_NUM_MIP_LEVELS) > 1});
}

void MakeViewOf(Memory& view, const Ref<Memory>& parent, size_t origin) {
  view.owner = parent;
  view.root = parent->root;
  view.origin = parent->origin + origin;
  if (!(view.flags & kKernelAccessFlags)) view.flags |= parent->flags & kKernelAccessFlags;
}

// The driver checks the size against the padded allocation.
cl_int PlaceOverSvm(Memory& buffer) {
  Lock lock;
  const Ref<Memory> svm = FindAllocation(lock, reinterpret_cast<void*>(buffer.storage->host_pointer));
  if (!svm) return CL_SUCCESS;
  buffer.over_svm = svm->type == ObjectType::kSvm && svm->context == buffer.context &&
                    reinterpret_cast<uintptr_t>(svm->handle) == buffer.storage->host_pointer;
  if (buffer.over_svm && buffer.size > svm->size) return CL_INVALID_BUFFER_SIZE;

  if (svm->storage->allocation)
    buffer.storage.Edit().svm_band =
        static_cast<uint32_t>(static_cast<char*>(svm->handle) - svm->storage->allocation->Base());

  return CL_SUCCESS;
}

cl_mem MakeBuffer(Call& call, Context* context, const Ref<Memory>& memory, const void* host_pointer, cl_int* error,
                  absl::FunctionRef<cl_mem()> forward) {
  memory->created = call.Site();
  memory->context = context;
  if (context) memory->owner = context;
  const HostRegion contents{{reinterpret_cast<uintptr_t>(host_pointer), memory->size}};
  const bool takes_contents = host_pointer && (memory->flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR));
  cl_int refusal = takes_contents && !IsAdmitted(call, nullptr, contents) ? CL_INVALID_HOST_PTR : CL_SUCCESS;
  if (takes_contents && (memory->flags & CL_MEM_USE_HOST_PTR)) {
    memory->storage.Edit().host_pointer = contents.start;
    if (refusal == CL_SUCCESS) refusal = PlaceOverSvm(*memory);
  }
  if (error) *error = refusal;
  if (refusal != CL_SUCCESS) return nullptr;
  MakeRoom(context, memory->size);
  cl_mem handle = nullptr;
  for (Check* check : Checks()) {
    if (!handle) handle = check->CreateBuffer(memory, host_pointer);
  }

  if (!handle) handle = forward();
  if (!handle) return nullptr;
  // Intel's runtime makes it a sub-buffer of the whole allocation. Other drivers do not.
  if (memory->storage->svm_band != 0 && Query<size_t>(Driver().clGetMemObjectInfo, handle, CL_MEM_OFFSET) == 0)
    memory->storage.Edit().svm_band = 0;
  TrackCreated(call, memory, handle);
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
    if (memory.usage) memory.usage->pending.MarkAllWaited(lock);
    NoteWait(lock);
  }
  const CallbackScope scope;
  call->callback(memory.Get(), call->data);
}

}  // namespace

Ref<Memory> DescribeMemory(cl_mem handle, ObjectType type, bool foreign, const Ref<Memory>& backing) {
  const auto info = Driver().clGetMemObjectInfo;
  Ref<Memory> memory = NewMemory(type, Query<cl_mem_flags>(info, handle, CL_MEM_FLAGS),
                                 Query<size_t>(info, handle, CL_MEM_SIZE), foreign);
  if (type == ObjectType::kImage) memory->storage.Edit().geometry = MeasureImage(handle);
  if (backing) MakeViewOf(*memory, backing, 0);
  if (!backing && (memory->flags & CL_MEM_USE_HOST_PTR))
    memory->storage.Edit().host_pointer = reinterpret_cast<uintptr_t>(Query<void*>(info, handle, CL_MEM_HOST_PTR));
  return memory;
}

Ref<Memory> FindBacking(Call& call, const cl_image_desc* description) {
  // Programs leave the field unset for the types that cannot have one.
  const Context* context = call.Objects().empty() ? nullptr : As<Context>(call.Objects().front().get());
  if (!description ||
      (description->image_type != CL_MEM_OBJECT_IMAGE1D_BUFFER && description->image_type != CL_MEM_OBJECT_IMAGE2D &&
       !(context && context->limits.any_image_over_buffer)))
    return nullptr;
  Lock lock;
  call.Resolve(lock, description->buffer, HandleType::kMemory, Call::Role::kUsed);
  Memory* backing = call.Find<Memory>(description->buffer);
  return backing ? backing : nullptr;
}

cl_mem CreateImageOverAlias(Call& call, const Ref<Memory>& buffer, const cl_image_desc*& description,
                            absl::FunctionRef<cl_mem()> forward) {
  const bool copies = buffer->context->profile.images_over_sub_buffers == Images::kCopy;
  const auto alias = std::make_shared<OwnedBuffer>(copies ? Driver().clCreateBuffer(buffer->context->Get(),
                                                                                    buffer->flags & ~kHostPointerFlags,
                                                                                    buffer->size, nullptr, nullptr)
                                                          : CreateAlias(*buffer));
  cl_image_desc changed = *description;
  if (alias->Get()) changed.buffer = alias->Get();
  description = &changed;
  cl_mem handle = forward();
  if (!handle) return nullptr;
  const Ref<Memory> image = DescribeMemory(handle, ObjectType::kImage, /*foreign=*/false, buffer);
  image->flags = (image->flags & ~kHostPointerFlags) | (buffer->flags & kHostPointerFlags);
  image->over_alias = true;
  {
    Lock lock;
    image->storage.Edit().parent_borrow = BorrowObject(lock, *buffer);
    if (copies && alias->Get()) image->storage.Edit().buffer_copy = alias;
  }
  TrackCreated(call, image, handle);
  return handle;
}

namespace handlers {

cl_int GetImageInfo(CLSAN_CALL(clGetImageInfo)& call, cl_mem handle, cl_image_info name, size_t, void* value, size_t*) {
  const cl_int error = call.Forward();
  const Memory* image = call.FindMemory(handle);
  if (error == CL_SUCCESS && value && name == CL_IMAGE_BUFFER && image && image->over_alias)
    *static_cast<cl_mem*>(value) = image->root->Get();
  return error;
}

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
  const bool padded = parent && parent->padding;
  if (padded) std::get<0>(call.arguments) = HiddenParent(*parent);
  if (padded && parent->context->profile.ordered_release) {
    Lock lock;
    if (!parent->storage->siblings) {
      parent->storage.Edit().siblings = std::make_shared<Siblings>(parent->context->Get());
      DrainQuarantine(lock, *parent->context);  // An earlier user of the same padding may linger there.
    }
  }
  cl_buffer_region shifted{};
  if (parent && region && parent->storage->svm_band != 0 && region->origin <= parent->size &&
      region->size <= parent->size - region->origin) {
    shifted = {region->origin + parent->storage->svm_band, region->size};
    std::get<3>(call.arguments) = &shifted;
  }
  cl_mem handle = padded && region ? CreateSiblingBuffer(*parent, flags, *region, error) : call.Forward();
  if (!handle) return nullptr;

  const Ref<Memory> memory = NewMemory(ObjectType::kSubBuffer, flags, region ? region->size : 0, /*foreign=*/!parent);
  if (parent) MakeViewOf(*memory, parent, region ? region->origin : 0);
  if (padded && parent->storage->siblings) parent->storage->siblings->Add(handle);
  if (padded) {
    Lock lock;
    memory->storage.Edit().parent_borrow = BorrowObject(lock, *parent);
  }
  TrackCreated(call, memory, handle);
  return handle;
}

cl_int GetMemoryInfo(CLSAN_CALL(clGetMemObjectInfo)& call, cl_mem handle, cl_mem_info name, size_t room, void* value,
                     size_t* size) {
  Memory* memory = call.Find<Memory>(handle);
  if (!memory) return call.Forward();
  if (name == CL_MEM_REFERENCE_COUNT && memory->context) {
    Lock lock;
    DrainQuarantine(lock, *memory->context);
  }
  cl_int error = call.Forward();
  if (error != CL_SUCCESS) return error;
  if (value) HidePadding(*memory, name, value);
  // Another API may write it from now on, and keep it past its release.
  if (name == kAllocationHandleIntel && value) {
    const Lock lock;
    memory->root->exported = memory->root->end_is_observable = true;
  }
  if (name == CL_MEM_REFERENCE_COUNT && value) {
    const Lock lock;
    if (const std::shared_ptr<Borrow> borrow = memory->ownership->borrow.lock())
      *static_cast<cl_uint*>(value) -= static_cast<cl_uint>(borrow->withheld_releases.size());
  }
  // A sub-buffer has no properties, which is not the same as an empty list.
  if (name == CL_MEM_PROPERTIES && memory->padding && memory->has_empty_properties) {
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
  auto pending = std::make_unique<DestructorCall>(DestructorCall{callback, data, memory});
  call.arguments = {memory->padding ? HiddenParent(*memory) : handle, RunDestructor, pending.get()};
  const cl_int error = call.Forward();
  if (error != CL_SUCCESS) return error;
  std::ignore = pending.release();
  const Lock lock;
  memory->end_is_observable = memory->awaits_destructor = true;
  return error;
}

}  // namespace handlers
}  // namespace clsan
