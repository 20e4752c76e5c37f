#include "checks/kernels/arguments.h"

#include <algorithm>
#include <cstring>

#include "checks/kernels/detectors/watch_plan.h"
#include "checks/kernels/fault_buffer_layout.h"
#include "core/kernel_settings.h"
#include "core/ledger/allocations.h"
#include "options/settings.h"

namespace clsan::kernels {

namespace {

using Facts = proof::ArgumentFacts;

// The table is copied to the device whenever it has changed.
constexpr size_t kMostAllocations = 1 << 16;
constexpr uint64_t kLargestAlignment = 128;  // Of any type.
constexpr cl_ulong kIsDistance = cl_ulong{1} << __clsan_is_distance_bit;
constexpr cl_ulong kIsPlaced = cl_ulong{1} << __clsan_is_placed_bit;
constexpr Region kUnlimited = {cl_ulong{1} << 62, cl_ulong{1} << 63, cl_ulong{1} << 63,
                               __clsan_unlimited_region | kIsDistance};

// Of a sampler.
struct SamplerMode : std::atomic<int> {};

// Of a context.
struct CurrentAllocations : std::shared_ptr<const AllocationTable> {};

bool SetArgument(cl_kernel copy, size_t index, const auto& value) {
  return Driver().clSetKernelArg(copy, static_cast<cl_uint>(index), sizeof value, &value) == CL_SUCCESS;
}

// A CPU's driver gives the kernel the program's own memory.
uint64_t AlignmentOf(const Memory& memory) {
  const uint64_t start = memory.IsPointer() ? reinterpret_cast<uintptr_t>(memory.handle)
                                            : memory.root->storage->host_pointer + memory.origin;
  const uint64_t bits =
      start | kLargestAlignment | (memory.context && !memory.IsPointer() ? memory.context->limits.alignment : 0);
  return bits & -bits;
}

Region RegionOf(const Facts& object, cl_ulong start, cl_ulong id) {
  return {start, object.is_readable ? object.size : 0, object.is_writable ? object.size : 0, id};
}

Region RegionOfArgument(const Kernel& kernel, const BoundedParameter& parameter, LaunchFacts& launch, SkipSet& skips) {
  const Facts facts = DescribeArgument(kernel, parameter.index, &parameter);
  const uint32_t id = __clsan_first_argument + parameter.index;
  switch (facts.kind) {
    case Facts::Kind::kScalar:
      return {0, static_cast<cl_ulong>(facts.bytes[0]), 0, __clsan_unlimited_region};
    case Facts::Kind::kNull:
      return {0, 0, 0, __clsan_null_region | kIsDistance};
    case Facts::Kind::kObject:
      launch.targets.push_back(
          {id, parameter.name, As<Memory>(kernel.arguments[parameter.index].object.get()), facts.size});
      return RegionOf(facts, facts.offset,
                      id | kIsDistance | (parameter.is_local ? cl_ulong{1} << __clsan_is_local_bit : kIsPlaced));
    default:
      skips.Add(Skip::kUnknownPointerArgument);
      return kUnlimited;
  }
}

// It only spares the look-up, which decides about any access outside it.
Region RegionOfMember(const Kernel& kernel, const PointerMember& member) {
  const std::string& bytes = kernel.settings->arguments[member.index].value;
  const void* pointer = nullptr;
  if (member.offset + sizeof pointer > bytes.size()) return {};
  std::memcpy(static_cast<void*>(&pointer), &bytes[member.offset], sizeof pointer);
  Lock lock;
  const Ref<Memory> memory = FindAllocation(lock, pointer);
  if (!memory || !memory->Owned()) return {0, 0, 0, pointer ? __clsan_unknown_region : __clsan_null_region};
  return RegionOf(DescribeMemory(*memory, 0, CurrentSettings().kernel_access_flags), OffsetIn(*memory, pointer),
                  __clsan_unknown_region);
}

// Local arguments follow the local variables, of which a check may keep one that the original's compiler has dropped.
bool HasSameLocalLayout(const Kernel& kernel, cl_kernel copy) {
  const auto bytes = [](cl_kernel one) {
    cl_ulong size = 0;
    Driver().clGetKernelWorkGroupInfo(one, nullptr, CL_KERNEL_LOCAL_MEM_SIZE, sizeof size, &size, nullptr);
    return size;
  };
  return !kernel.context->limits.all_cpus && bytes(copy) != 0 && bytes(copy) == bytes(kernel.Get());
}

std::shared_ptr<const AllocationTable> MakeTable(std::vector<Ref<Memory>> memories) {
  std::erase_if(memories, [](const Ref<Memory>& memory) { return !memory->Owned(); });
  std::sort(memories.begin(), memories.end(), [](const auto& a, const auto& b) { return a->handle < b->handle; });
  memories.resize(std::min(memories.size(), kMostAllocations));
  std::vector<Region> regions;
  for (const Ref<Memory>& memory : memories)
    regions.push_back(RegionOf(DescribeMemory(*memory, 0, CurrentSettings().kernel_access_flags),
                               reinterpret_cast<uintptr_t>(memory->handle),
                               kIsPlaced | (__clsan_first_allocation + regions.size())));
  return std::make_shared<const AllocationTable>(AllocationTable{std::move(memories), std::move(regions)});
}

}  // namespace

Facts DescribeMemory(const Memory& memory, size_t offset, bool with_access_flags) {
  const cl_mem_flags flags = with_access_flags ? memory.flags : 0;
  const ImageGeometry* geometry = memory.storage->geometry.get();
  return {.kind = Facts::Kind::kObject,
          .size = memory.size,
          .offset = offset,
          .is_readable = !(flags & CL_MEM_WRITE_ONLY),
          .is_writable = !(flags & CL_MEM_READ_ONLY),
          .alignment = AlignmentOf(memory),
          .extent = geometry ? geometry->extent : std::array<size_t, 3>{},
          .pixel_size = geometry && !geometry->has_mipmaps ? geometry->pixel_size : 0};
}

// NVIDIA's driver gives a local argument no more alignment than its type has.
Facts DescribeLocal(const Context& context, const BoundedParameter& parameter, size_t size) {
  return {.kind = Facts::Kind::kObject,
          .size = size,
          .is_local = true,
          .alignment = context.limits.all_cpus ? kLargestAlignment : parameter.alignment};
}

void LearnSamplers(const Kernel& kernel, const KernelDescription& description) {
  for (const BoundedParameter& parameter : description.parameters) {
    const Object* sampler = parameter.is_sampler ? kernel.arguments[parameter.index].object.get() : nullptr;
    if (!sampler || sampler->type != ObjectType::kSampler || sampler->Dead()) continue;
    const auto ask = [&](cl_sampler_info name) {
      return Query<cl_uint>(Driver().clGetSamplerInfo, static_cast<cl_sampler>(sampler->handle), name);
    };
    sampler->attached.Get<SamplerMode>().store(
        (ask(CL_SAMPLER_ADDRESSING_MODE) == CL_ADDRESS_NONE ? __clsan_sampler_has_no_addressing : 0) |
        (ask(CL_SAMPLER_NORMALIZED_COORDS) ? __clsan_sampler_is_normalized : 0));
  }
}

proof::ArgumentFacts DescribeArgument(const Kernel& kernel, uint32_t index, const BoundedParameter* parameter) {
  const KernelSettings::Argument& setting = kernel.settings->arguments[index];
  Object* object = kernel.arguments[index].object.get();
  if (!parameter) return {.kind = Facts::Kind::kScalar, .bytes = setting.value};
  if (parameter->is_local) return DescribeLocal(*kernel.context, *parameter, setting.size);
  if (parameter->is_sampler) {
    static constexpr int32_t kModes[] = {0, 1, 2, 3};
    const SamplerMode* mode = object ? object->attached.Find<SamplerMode>() : nullptr;
    return {.kind = Facts::Kind::kScalar,
            .bytes = {reinterpret_cast<const char*>(&kModes[mode ? mode->load() : 0]), sizeof kModes[0]}};
  }
  if (const Memory* memory = As<Memory>(object))
    return DescribeMemory(*memory, memory->IsPointer() && setting.pointer ? OffsetIn(*memory, setting.pointer) : 0,
                          CurrentSettings().kernel_access_flags);
  return {.kind = setting.IsNull() ? Facts::Kind::kNull : Facts::Kind::kUnknown};
}

uint64_t DigestOf(const proof::ArgumentFacts& argument) {
  if (argument.kind == Facts::Kind::kScalar) return HashBytes(argument.bytes.data(), argument.bytes.size());
  uint64_t digest =
      argument.alignment << 8 | static_cast<int>(argument.kind) << 2 | argument.is_readable << 1 | argument.is_writable;
  for (const uint64_t number : {argument.size, argument.offset, argument.extent[0], argument.extent[1],
                                argument.extent[2], argument.pixel_size})
    digest = Mix(digest, number);
  return digest;
}

bool SetArguments(const Kernel& kernel, const KernelDescription& description, cl_kernel copy, LaunchFacts* facts,
                  SkipSet& skips) {
  size_t next = kernel.arguments.size() + 2;
  if (!kernel.settings->ApplyTo(copy)) return false;
  const auto set_parameter = [&](const BoundedParameter& one) {
    Region region = facts ? RegionOfArgument(kernel, one, *facts, skips) : kUnlimited;
    if (one.is_local && HasSameLocalLayout(kernel, copy)) region.back() |= kIsPlaced;
    if (one.is_local && ChosenDetectors() != 0)
      region.back() |= PlaceOfLocalArgument(kernel, description, one.index) << __clsan_place_bit;
    return SetArgument(copy, next++, region);
  };
  return std::all_of(description.parameters.begin(), description.parameters.end(), set_parameter) &&
         std::all_of(description.members.begin(), description.members.end(), [&](const PointerMember& one) {
           return SetArgument(copy, next++, facts ? RegionOfMember(kernel, one) : kUnlimited);
         });
}

bool SetFaultBuffer(const Kernel& kernel, cl_kernel copy, cl_mem buffer, cl_uint launch) {
  return SetArgument(copy, kernel.arguments.size(), buffer) && SetArgument(copy, kernel.arguments.size() + 1, launch);
}

std::shared_ptr<const AllocationTable> AllocationsFor(const Kernel& kernel) {
  Lock lock;
  std::shared_ptr<const AllocationTable>& current = kernel.context->attached.Get<CurrentAllocations>();
  if (current) return current;
  std::optional<std::vector<Ref<Memory>>> live = LiveAllocations(lock, *kernel.context, kMostAllocations);
  return !live ? MakeTable(kernel.indirect) : live->empty() ? nullptr : current = MakeTable(std::move(*live));
}

void ForgetAllocations(Lock& /*lock*/, const Context& context) { context.attached.Get<CurrentAllocations>().reset(); }

}  // namespace clsan::kernels
