#include "checks/guards/allocation.h"

#include <sys/mman.h>

#include <bit>
#include <cstring>

#include "checks/guards/guard.h"
#include "core/ledger/ledger.h"
#include "options/settings.h"
#include "recorder/unchecked.h"

namespace clsan::guards {
namespace {

// Until a context's bands add up to this, small buffers get bands wide enough for a whole stray work-group.
constexpr uint64_t kGenerousBandBytes = 32 << 20;

constexpr cl_mem_flags kSvmFlags = CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS;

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
  if (!memory.padding && !CanHaveStandIn(memory)) return Obstacle(memory).value_or(Skip::kPaddingRefused);
  // The driver takes the band of SVM or USM for a part of the allocation.
  const Overruns overruns = memory.IsPointer() ? Overruns::kLand : memory.context->profile.overruns;
  if (overruns != Overruns::kLand)
    return overruns == Overruns::kDropped ? Skip::kOverrunsDropped : Skip::kOverrunsUnproven;
  return memory.padding ? std::nullopt : std::optional(Skip::kHostPointer);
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
    if (guard.layout.size != memory.size || guard.padding->flags != parent_flags) continue;
    // Launches not yet checked stay with it, so it must stay with the same site, which a finding will name.
    if (!guard.suspects.Empty() && guard.memory->created != memory.created) continue;
    const auto& usage = guard.memory->usage;
    if (usage->claimed_by != std::thread::id() || usage->calls_in_progress > 0 || usage->open_maps > 0 ||
        !usage->pending.Idle(lock))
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

Ref<Padding> AllocateParent(const Context& context, const Layout& layout, cl_mem_flags flags, const void* contents) {
  const std::unique_ptr<uint8_t[]> staged = contents ? Stage(layout, contents) : nullptr;
  if (contents && !staged) return nullptr;
  cl_mem parent = Driver().clCreateBuffer(context.Get(), flags, layout.PaddedSize(), staged.get(), nullptr);
  if (!parent) return nullptr;
  cl_mem window = nullptr;
  if (context.profile.parent_window) {
    const cl_buffer_region all{0, layout.PaddedSize()};
    window = Driver().clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION, &all, nullptr);
    if (!window) {
      Driver().clReleaseMemObject(parent);
      return nullptr;
    }
  }
  Ref<Padding> padding = MakeRef<Padding>(layout, flags, parent, window);
  // NVIDIA's driver keeps them on the host, and would answer a check from there.
  padding->armed = contents && context.profile.maps == Maps::kInPlace;
  return padding;
}

}  // namespace

cl_mem CreatePaddedBuffer(const Ref<Memory>& memory, const void* host_pointer) {
  // Without the host-access flags, which would bar clsan's own reads and writes.
  const cl_mem_flags parent_flags = memory->flags & ~kHostAccessFlags;
  Ref<Guard> reused;
  Ref<Padding> padding;
  Layout layout;
  {
    Lock lock;
    if (Obstacle(*memory) || !IsValid(*memory, host_pointer)) return nullptr;
    ContextGuards& guards = memory->context->attached.Get<ContextGuards>();
    reused = TakeFromPool(lock, guards, *memory, parent_flags);
    if (reused) {
      memory->usage->fence = std::move(reused->memory->usage->fence);
      reused->memory = memory;
      reused->stands_for.reset();
      padding = reused->padding;
    } else {
      layout = NewLayout(*memory, guards, 1);
    }
  }
  if (!reused) padding = AllocateParent(*memory->context, layout, parent_flags, host_pointer);
  if (!padding) return nullptr;
  const cl_buffer_region region{padding->layout.Origin(), memory->size};
  cl_mem handle = Driver().clCreateSubBuffer(padding->Buffer(), memory->flags & ~kHostPointerFlags,
                                             CL_BUFFER_CREATE_TYPE_REGION, &region, nullptr);
  Lock lock;
  if (!handle) {
    if (reused) Discard(lock, reused);
    return nullptr;
  }
  memory->padding = std::move(padding);
  if (reused) {
    memory->attached.Get<GuardSlot>() = {reused};
  } else {
    ContextGuards& guards = *FindGuards(memory->context);
    guards.band_bytes += layout.BandBytes();
    ++guards.parents;
  }
  return handle;
}

void* AllocatePadded(const Ref<Memory>& memory, size_t alignment, const char* copy_name,
                     absl::FunctionRef<void*(size_t)> allocate) {
  Padding::CopyFunction copy = Driver().clEnqueueSVMMemcpy;
  if (copy_name && memory->context)
    copy = reinterpret_cast<Padding::CopyFunction>(
        Driver().clGetExtensionFunctionAddressForPlatform(memory->context->limits.platform, copy_name));
  Layout layout;
  {
    const Lock lock;
    if (!copy || Obstacle(*memory) || memory->size == 0 || alignment > kWidestBand) return nullptr;
    layout = NewLayout(*memory, memory->context->attached.Get<ContextGuards>(), alignment);
  }
  char* base = static_cast<char*>(allocate(layout.PaddedSize()));
  if (!base) return nullptr;
  if (memory->IsFineGrained()) WriteBands(layout, reinterpret_cast<uint8_t*>(base));
  Lock lock;
  memory->handle = base + layout.Origin();
  memory->storage.Edit().allocation = std::make_shared<Allocation>(lock, memory, base, /*padded=*/true);
  memory->padding = MakeRef<Padding>(layout, memory->storage->allocation, copy);
  memory->padding->armed = memory->IsFineGrained();
  FindGuards(memory->context)->band_bytes += layout.BandBytes();
  return memory->handle;
}

bool CanHaveStandIn(const Memory& memory) {
  const bool lacks_own_bands = memory.type == ObjectType::kSubBuffer ||
                               (memory.type == ObjectType::kBuffer && (memory.flags & CL_MEM_USE_HOST_PTR));
  return lacks_own_bands && memory.context && !DriverObstacle(*memory.context, /*is_pointer=*/false) &&
         !memory.root->foreign;
}

void CountBuffer(Lock& lock, const Memory& memory) {
  ++ledger::RunTotals(lock).buffers;
  if (const std::optional<Skip> reason = WhyUnguarded(memory)) return NoteSkip(*reason);
  ++ledger::RunTotals(lock).guarded_buffers;
  if (!memory.padding->layout.has_front) NoteSkip(Skip::kNoFrontBand);
}

void CountAsUnderBuffer(Lock& lock, const Memory& svm) {
  if (!svm.padding || ledger::Inherited(lock, svm)) return;
  --ledger::RunTotals(lock).guarded_buffers;
  if (!svm.padding->layout.has_front) RetractSkip(Skip::kNoFrontBand);
  NoteSkip(Skip::kBufferOverSvm);
}

}  // namespace clsan::guards
