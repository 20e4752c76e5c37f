#include "guards/padding.h"

#include <bit>
#include <cstring>

#include "guards/guard.h"

#include <sys/mman.h>
#include "objects/ledger.h"
#include "runtime/settings.h"
#include "runtime/unchecked.h"

namespace clsan::guards {
namespace {

// Until a context's bands add up to this, small buffers get bands wide enough for a whole stray work-group.
constexpr uint64_t kGenerousBandBytes = 32 << 20;

constexpr cl_mem_flags kSvmFlags = CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS;

ContextGuards& GuardsOf(Lock& /*lock*/, Context& context) {
  if (!context.guards) context.guards = std::make_shared<ContextGuards>();
  return *context.guards;
}

size_t BandFor(const Memory& memory, const ContextGuards& guards) {
  const size_t least = guards.band_bytes < kGenerousBandBytes ? 4096 : 256;
  const size_t grown = std::clamp<size_t>(std::bit_floor(memory.size / 32), least, kUsualBand);
  // A power of two keeps whatever alignment, up to its own size, the driver gives a plain buffer.
  return std::bit_ceil(std::max({grown, size_t{CurrentSettings().band_size}, memory.context->limits.alignment}));
}

Layout NewLayout(const Memory& memory, ContextGuards& guards, size_t alignment) {
  return {memory.size, std::max(BandFor(memory, guards), std::bit_ceil(alignment)), guards.parents_made++,
          memory.context->profile.front_bands};
}

std::optional<Skip> DriverObstacle(const Context& context, bool is_pointer) {
  const DriverProfile& profile = context.profile;
  if (!profile.padding || context.limits.alignment > kWidestBand) return Skip::kPaddingRefused;
  if (context.limits.devices > 1 && !profile.padding_across_devices) return Skip::kSeveralDevices;
  if (profile.images_over_sub_buffers == Images::kFail && !is_pointer) return Skip::kImagesNeedPlainBuffers;
  return std::nullopt;
}

std::optional<Skip> Obstacle(const Memory& memory) {
  if (CurrentSettings().check == "off") return Skip::kGuardsOff;

  if (!memory.context || memory.foreign ||
      (memory.flags &
       ~(kKernelAccessFlags | (memory.IsPointer() ? kSvmFlags : kHostAccessFlags | kHostPointerFlags)))) {
    return Skip::kForeignMemory;
  }
  const DeviceLimits& limits = memory.context->limits;
  if (const std::optional<Skip> obstacle = DriverObstacle(*memory.context, memory.IsPointer())) return obstacle;
  const uint64_t most_padding = 2 * std::max<uint64_t>(kUsualBand, std::bit_ceil(CurrentSettings().band_size));
  if (memory.size > limits.largest_allocation || limits.largest_allocation - memory.size < most_padding ||
      memory.context->MemoryIsShort(memory.size)) {
    return Skip::kMemoryShort;
  }
  return std::nullopt;
}

// Nothing if an overrun of it would reach a band of its own.
std::optional<Skip> WhyUnguarded(const Memory& memory) {
  if (!memory.guard && !CanHaveStandIn(memory)) return Obstacle(memory).value_or(Skip::kPaddingRefused);
  // The driver takes the band of SVM or USM for a part of the allocation.
  const Overruns overruns = memory.IsPointer() ? Overruns::kLand : memory.context->profile.overruns;
  if (overruns != Overruns::kLand)
    return overruns == Overruns::kDropped ? Skip::kOverrunsDropped : Skip::kOverrunsUnproven;
  return memory.guard ? std::nullopt : std::optional(Skip::kHostPointer);
}

void WriteBands(const Layout& layout, uint8_t* padded) {
  for (const Side side : kSides)
    std::copy_n(layout.Pattern(side).begin(), layout.Width(side), padded + layout.Start(side));
}

// A failing call of ours would reach the program's error callback as well as its own.
bool IsValid(const Memory& memory, const void* host_pointer) {
  return memory.size != 0 && !(memory.flags & CL_MEM_USE_HOST_PTR) &&
         std::popcount(memory.flags & kKernelAccessFlags) <= 1 && std::popcount(memory.flags & kHostAccessFlags) <= 1 &&
         (host_pointer != nullptr) == ((memory.flags & CL_MEM_COPY_HOST_PTR) != 0);
}

// A released parent is still armed, so a short-lived buffer costs no commands of its own.
Ref<Guard> TakeFromPool(Lock& lock, ContextGuards& guards, const Memory& memory, cl_mem_flags parent_flags) {
  if ((parent_flags & CL_MEM_COPY_HOST_PTR) || Blind()) return nullptr;
  for (auto entry = guards.pool.end(); entry != guards.pool.begin();) {
    const Guard& guard = **--entry;
    if (guard.layout.size != memory.size || guard.parent_flags != parent_flags) continue;
    // Launches not yet checked stay with it, so it must stay with the same site, which a finding will name.
    if (!guard.suspects.Empty() && guard.memory->created != memory.created) continue;
    Usage& usage = guard.memory->usage;
    if (usage.claimed_by != std::thread::id() || usage.calls_in_progress > 0 || usage.open_maps > 0 ||
        !usage.pending.Idle(lock))
      continue;
    Ref<Guard> taken = std::move(*entry);
    guards.pool.erase(entry);
    guards.pool_bytes -= taken->layout.PaddedSize();
    return taken;
  }
  return nullptr;
}

// CL_MEM_COPY_HOST_PTR has no queue to write through, so the contents are staged between their bands.
std::unique_ptr<uint8_t[]> Stage(const Layout& layout, const void* contents) {
  std::unique_ptr<uint8_t[]> staged(new (std::nothrow) uint8_t[layout.PaddedSize()]);
  if (!staged) return nullptr;
  // Page faults would take longer than the copy.
  constexpr uintptr_t kHugePage = 2 << 20;
  const uintptr_t to_boundary = -reinterpret_cast<uintptr_t>(staged.get()) % kHugePage;
  if (layout.size > 2 * kHugePage)
    madvise(&staged[to_boundary], (layout.size - to_boundary) / kHugePage * kHugePage, MADV_HUGEPAGE);
  WriteBands(layout, staged.get());
  std::memcpy(&staged[layout.Origin()], contents, layout.size);
  return staged;
}

bool AllocateParent(Guard& guard, const void* contents) {
  const std::unique_ptr<uint8_t[]> staged = contents ? Stage(guard.layout, contents) : nullptr;
  if (contents && !staged) return false;
  cl_mem parent = Driver().clCreateBuffer(guard.memory->context->Get(), guard.parent_flags, guard.layout.PaddedSize(),
                                          staged.get(), nullptr);
  if (!parent) return false;
  const DriverProfile& profile = guard.memory->context->profile;
  cl_mem window = nullptr;
  if (profile.parent_window) {
    const cl_buffer_region all{0, guard.layout.PaddedSize()};
    window = Driver().clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION, &all, nullptr);
    if (!window) {
      Driver().clReleaseMemObject(parent);
      return false;
    }
  }
  guard.parent = std::make_shared<Parent>(parent, window);
  // NVIDIA's driver keeps them on the host, and would answer a check from there.
  guard.armed = contents && profile.maps == Maps::kInPlace;
  return true;
}

template <class T>
void Answer(void* value, T answer) {
  std::memcpy(value, &answer, sizeof answer);  // NOLINT(bugprone-sizeof-expression): some answers are handles
}

}  // namespace

cl_mem CreatePaddedBuffer(const Ref<Memory>& memory, const void* host_pointer) {
  // Without the host-access flags, which would bar clsan's own reads and writes.
  const cl_mem_flags parent_flags = memory->flags & ~kHostAccessFlags;
  Ref<Guard> guard;
  {
    Lock lock;
    if (Obstacle(*memory) || !IsValid(*memory, host_pointer)) return nullptr;
    ContextGuards* guards = &GuardsOf(lock, *memory->context);
    guard = TakeFromPool(lock, *guards, *memory, parent_flags);
    if (guard) {
      memory->usage.fence = std::move(guard->memory->usage.fence);
    } else {
      guard = std::make_shared<Guard>();
      guard->layout = NewLayout(*memory, *guards, 1);
      guard->parent_flags = parent_flags;
    }
    guard->memory = memory;
    guard->stands_for.reset();
  }
  const bool reused = guard->parent != nullptr;
  if (!reused && !AllocateParent(*guard, host_pointer)) return nullptr;
  const cl_buffer_region region{guard->layout.Origin(), memory->size};
  cl_mem handle = Driver().clCreateSubBuffer(guard->parent->Buffer(), memory->flags & ~kHostPointerFlags,
                                             CL_BUFFER_CREATE_TYPE_REGION, &region, nullptr);

  Lock lock;
  if (!reused) {
    guard->Home().band_bytes += guard->layout.BandBytes();
    ++guard->Home().parents;
  }
  if (!handle) {
    Discard(lock, guard);
    return nullptr;
  }
  memory->guard = guard;

  return handle;
}

void* AllocatePadded(const Ref<Memory>& memory, size_t alignment, const char* copy_name,
                     FunctionRef<void*(size_t)> allocate) {
  Parent::CopyFunction copy = Driver().clEnqueueSVMMemcpy;
  if (copy_name && memory->context)
    copy = reinterpret_cast<Parent::CopyFunction>(
        Driver().clGetExtensionFunctionAddressForPlatform(memory->context->limits.platform, copy_name));
  const auto guard = std::make_shared<Guard>();
  {
    Lock lock;
    if (!copy || Obstacle(*memory) || memory->size == 0 || alignment > kWidestBand) return nullptr;
    guard->layout = NewLayout(*memory, GuardsOf(lock, *memory->context), alignment);
  }
  const Layout& layout = guard->layout;
  char* base = static_cast<char*>(allocate(layout.PaddedSize()));
  if (!base) return nullptr;
  if (memory->IsFineGrained()) {
    WriteBands(layout, reinterpret_cast<uint8_t*>(base));
    guard->armed = true;
  }
  Lock lock;
  memory->handle = base + layout.Origin();
  memory->more.Edit().allocation = std::make_shared<Allocation>(lock, memory, base, /*padded=*/true);
  memory->guard = guard;
  guard->memory = memory;
  guard->parent = std::make_shared<Parent>(memory->more->allocation, copy);
  guard->Home().band_bytes += layout.BandBytes();
  return memory->handle;
}

bool CanHaveStandIn(const Memory& memory) {
  const bool lacks_own_bands = memory.type == ObjectType::kSubBuffer ||
                               (memory.type == ObjectType::kBuffer && (memory.flags & CL_MEM_USE_HOST_PTR));
  return lacks_own_bands && memory.context && !DriverObstacle(*memory.context, /*is_pointer=*/false) &&
         !memory.root->foreign && CurrentSettings().check != "off";
}

void CountBuffer(Lock& lock, const Memory& memory) {
  ++ledger::RunTotals(lock).buffers;
  if (const std::optional<Skip> reason = WhyUnguarded(memory)) return NoteSkip(*reason);
  ++ledger::RunTotals(lock).guarded_buffers;
  if (!memory.guard->layout.has_front) NoteSkip(Skip::kNoFrontBand);
}

void CountAsUnderBuffer(Lock& lock, const Memory& svm) {
  if (!svm.guard || ledger::Inherited(lock, svm)) return;
  --ledger::RunTotals(lock).guarded_buffers;
  if (!svm.guard->layout.has_front) RetractSkip(Skip::kNoFrontBand);
  NoteSkip(Skip::kBufferOverSvm);
}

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
      alias, [](cl_mem, void* parent) { delete static_cast<Ref<Parent>*>(parent); },
      new Ref<Parent>(buffer.root->guard->parent));
  return alias;
}

std::optional<Layout> LayoutOf(const Memory& root) {
  return root.guard ? std::optional(root.guard->layout) : std::nullopt;
}

bool IsArmed(Lock& /*lock*/, const Memory& root) { return root.guard && root.guard->armed; }

void SuspectHost(Lock& /*lock*/, const Memory& root, bool unwatched) {
  if (root.guard)
    root.guard->host_reach =
        std::max(root.guard->host_reach, unwatched ? HostReach::kUnwatchedMap : HostReach::kOldMap);
}

void Disarm(Lock& /*lock*/, const Memory& root) {
  if (root.guard) root.guard->armed = false;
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
  const cl_buffer_region shifted{region.origin + buffer.guard->layout.Origin(), region.size};
  return Driver().clCreateSubBuffer(HiddenParent(buffer), asked ? flags : flags | inherited,
                                    CL_BUFFER_CREATE_TYPE_REGION, &shifted, error);
}

cl_mem HiddenParent(const Memory& buffer) { return buffer.guard->parent->Buffer(); }

cl_mem PaddedTarget(const Memory& memory) { return memory.root->guard->parent->Target(); }

size_t OriginInHiddenParent(const Memory& memory) { return memory.root->guard->layout.Origin() + memory.origin; }

uint64_t PinnedBytes(const Memory& memory) {
  if (memory.IsView()) return 0;
  return memory.guard ? memory.guard->layout.PaddedSize() : memory.size;
}

void HidePadding(const Memory& memory, cl_mem_info name, void* value) {
  if (name == CL_MEM_USES_SVM_POINTER && memory.root->over_svm) Answer<cl_bool>(value, CL_TRUE);
  if (name == CL_MEM_OFFSET && memory.root->more->svm_band != 0 && memory.IsLinear())
    Answer(value, *static_cast<size_t*>(value) - memory.root->more->svm_band);
  if (memory.over_alias) {
    if (name == CL_MEM_ASSOCIATED_MEMOBJECT) Answer(value, memory.root->Get());
    if (name == CL_MEM_HOST_PTR) Answer<void*>(value, nullptr);
    if (name == CL_MEM_FLAGS)
      Answer(value,
             (*static_cast<cl_mem_flags*>(value) & ~kHostPointerFlags) | (memory.root->flags & kHostPointerFlags));
  }
  if (!memory.root->guard || memory.type == ObjectType::kImage) return;
  if (name == CL_MEM_OFFSET) Answer(value, memory.origin);
  if (name == CL_MEM_ASSOCIATED_MEMOBJECT) Answer(value, memory.IsView() ? memory.root->Get() : nullptr);
  // Drivers fill in CL_MEM_READ_WRITE only for no flags at all, which the parent may have had.
  const bool gained_default =
      memory.root->flags != 0 && memory.root->guard->parent_flags == 0 && !(memory.flags & CL_MEM_READ_WRITE);
  const cl_mem_flags gained = gained_default ? CL_MEM_READ_WRITE : 0;
  if (name == CL_MEM_FLAGS && memory.IsView()) Answer(value, *static_cast<cl_mem_flags*>(value) & ~gained);
  if (memory.IsView()) return;
  const auto ask_parent = [&]<class T>(T) { return Query<T>(Driver().clGetMemObjectInfo, HiddenParent(memory), name); };
  // The parent was made with the program's flags, so the driver has filled in the defaults as it would have.
  if (name == CL_MEM_FLAGS) Answer(value, (ask_parent(cl_mem_flags{}) & ~gained) | (memory.flags & kHostAccessFlags));
  if (name != CL_MEM_MAP_COUNT && name != CL_MEM_REFERENCE_COUNT) return;
  const auto [maps, images, sub_buffers] = [&] {
    const Lock lock;
    return std::array{memory.more->map_count, memory.more->aliased_images, memory.more->sub_buffers};
  }();
  if (name == CL_MEM_MAP_COUNT) return Answer(value, cl_uint{maps});  // The driver may count it on the parent.
  // Some drivers count a reference for each sub-buffer, and have put those of the siblings on the parent.
  const bool counts_siblings = sub_buffers > 0 && ask_parent(cl_uint{}) > 1 + sub_buffers;
  Answer(value, *static_cast<cl_uint*>(value) + images + (counts_siblings ? sub_buffers : 0));
}

size_t HiddenBuffers(Lock& /*lock*/, const Context& context) {
  const size_t parents = context.guards ? context.guards->parents : 0;
  const size_t windows = context.profile.parent_window ? parents : 0;
  return parents + windows;
}

}  // namespace clsan::guards
