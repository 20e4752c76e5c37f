#include "core/padding/padding.h"

#include <bit>
#include <cstring>

namespace clsan {
namespace {

template <class T>
void Answer(void* value, T answer) {
  std::memcpy(value, &answer, sizeof answer);  // NOLINT(bugprone-sizeof-expression): some answers are handles
}

}  // namespace

cl_mem CreateAlias(const Memory& buffer) {
  const cl_icd_dispatch& cl = Driver();
  cl_context context = buffer.context->Get();
  const auto devices = QueryList<cl_device_id>(cl.clGetContextInfo, context, CL_CONTEXT_DEVICES);
  cl_command_queue queue = devices.empty() ? nullptr : cl.clCreateCommandQueue(context, devices[0], 0, nullptr);
  if (!queue) return nullptr;
  // Only the address is wanted, and waiting could mean waiting for a user event.
  void* address = cl.clEnqueueMapBuffer(queue, PaddedTarget(buffer), CL_FALSE, CL_MAP_READ,
                                        OriginInHiddenParent(buffer), buffer.size, 0, nullptr, nullptr, nullptr);
  if (address) cl.clEnqueueUnmapMemObject(queue, PaddedTarget(buffer), address, 0, nullptr, nullptr);
  cl.clReleaseCommandQueue(queue);
  cl_mem alias = address ? cl.clCreateBuffer(context, (buffer.flags & ~kHostPointerFlags) | CL_MEM_USE_HOST_PTR,
                                             buffer.size, address, nullptr)
                         : nullptr;
  if (!alias) return nullptr;
  cl.clSetMemObjectDestructorCallback(
      alias, [](cl_mem, void* parent) { delete static_cast<Ref<Padding>*>(parent); },
      new Ref<Padding>(buffer.root->padding));
  return alias;
}

cl_mem CreateSiblingBuffer(const Memory& buffer, cl_mem_flags flags, const cl_buffer_region& region, cl_int* error) {
  // The driver checks the request against the parent, which is larger and has no host-access flags.
  const cl_mem_flags inherited = buffer.flags & kHostAccessFlags;
  const cl_mem_flags asked = flags & kHostAccessFlags;
  const bool widens_access = inherited != 0 && (asked & ~(inherited | CL_MEM_HOST_NO_ACCESS)) != 0;
  if (widens_access || region.origin > buffer.size || region.size > buffer.size - region.origin) {
    if (error) *error = CL_INVALID_VALUE;
    return nullptr;
  }
  const cl_buffer_region shifted{region.origin + buffer.padding->layout.Origin(), region.size};
  return Driver().clCreateSubBuffer(HiddenParent(buffer), asked ? flags : flags | inherited,
                                    CL_BUFFER_CREATE_TYPE_REGION, &shifted, error);
}

cl_int Padding::Read(cl_command_queue queue, size_t offset, std::span<uint8_t> to, cl_uint count, const cl_event* after,
                     cl_event* done) const {
  return Buffer()
             ? Driver().clEnqueueReadBuffer(queue, Target(), CL_FALSE, offset, to.size(), to.data(), count, after, done)
             : copy_(queue, CL_FALSE, to.data(), block_->Base() + offset, to.size(), count, after, done);
}

cl_int Padding::Write(cl_command_queue queue, size_t offset, std::span<const uint8_t> from, cl_uint count,
                      const cl_event* after, cl_event* done) const {
  return Buffer() ? Driver().clEnqueueWriteBuffer(queue, Target(), CL_FALSE, offset, from.size(), from.data(), count,
                                                  after, done)
                  : copy_(queue, CL_FALSE, block_->Base() + offset, from.data(), from.size(), count, after, done);
}

cl_mem HiddenParent(const Memory& buffer) { return buffer.padding->Buffer(); }

cl_mem PaddedTarget(const Memory& memory) { return memory.root->padding->Target(); }

size_t OriginInHiddenParent(const Memory& memory) { return memory.root->padding->layout.Origin() + memory.origin; }

uint64_t PinnedBytes(const Memory& memory) {
  if (memory.IsView()) return 0;
  return memory.padding ? memory.padding->layout.PaddedSize() : memory.size;
}

void HidePadding(const Memory& memory, cl_mem_info name, void* value) {
  if (name == CL_MEM_USES_SVM_POINTER && memory.root->over_svm) Answer<cl_bool>(value, CL_TRUE);
  if (name == CL_MEM_OFFSET && memory.root->storage->svm_band != 0 && memory.IsLinear())
    Answer(value, *static_cast<size_t*>(value) - memory.root->storage->svm_band);
  if (memory.over_alias) {
    if (name == CL_MEM_ASSOCIATED_MEMOBJECT) Answer(value, memory.root->Get());
    if (name == CL_MEM_HOST_PTR) Answer<void*>(value, nullptr);
    if (name == CL_MEM_FLAGS)
      Answer(value,
             (*static_cast<cl_mem_flags*>(value) & ~kHostPointerFlags) | (memory.root->flags & kHostPointerFlags));
  }
  if (!memory.root->padding || memory.type == ObjectType::kImage) return;
  if (name == CL_MEM_OFFSET) Answer(value, memory.origin);
  if (name == CL_MEM_ASSOCIATED_MEMOBJECT) Answer(value, memory.IsView() ? memory.root->Get() : nullptr);
  // Drivers fill in CL_MEM_READ_WRITE only for no flags at all, which the parent may have had.
  const bool gained_default =
      memory.root->flags != 0 && memory.root->padding->flags == 0 && !(memory.flags & CL_MEM_READ_WRITE);
  const cl_mem_flags gained = gained_default ? CL_MEM_READ_WRITE : 0;
  if (name == CL_MEM_FLAGS && memory.IsView()) Answer(value, *static_cast<cl_mem_flags*>(value) & ~gained);
  if (memory.IsView()) return;
  const auto ask_parent = [&]<class T>(T) { return Query<T>(Driver().clGetMemObjectInfo, HiddenParent(memory), name); };
  // The parent was made with the program's flags, so the driver has filled in the defaults as it would have.
  if (name == CL_MEM_FLAGS) Answer(value, (ask_parent(cl_mem_flags{}) & ~gained) | (memory.flags & kHostAccessFlags));
  if (name != CL_MEM_MAP_COUNT && name != CL_MEM_REFERENCE_COUNT) return;
  const auto [maps, images, sub_buffers] = [&] {
    const Lock lock;
    return std::array{static_cast<uint32_t>(memory.storage->mappings.size()), memory.storage->aliased_images,
                      memory.storage->sub_buffers};
  }();
  if (name == CL_MEM_MAP_COUNT) return Answer(value, cl_uint{maps});  // The driver may count it on the parent.
  // Some drivers count a reference for each sub-buffer, and have put those of the siblings on the parent.
  const bool counts_siblings = sub_buffers > 0 && ask_parent(cl_uint{}) > 1 + sub_buffers;
  Answer(value, *static_cast<cl_uint*>(value) + images + (counts_siblings ? sub_buffers : 0));
}

}  // namespace clsan
