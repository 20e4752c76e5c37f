#pragma once

#include <cstring>
#include <map>
#include <thread>
#include <unordered_map>
#include <unordered_set>

#include "core/ledger/object.h"
#include "core/ledger/quarantine.h"
#include "core/order/pending_uses.h"
#include "core/plan_table.h"
#include "core/sampling.h"
#include "core/source/kernel_info.h"
#include "driver/device_limits.h"
#include "driver/driver.h"
#include "driver/profile.h"
#include "support/rows.h"

// What the ledger keeps for each type of object.
namespace clsan {

class Allocation;
class Siblings;
class Surveyor;
struct KernelSettings;
struct Mapping;
struct Memory;
struct Padding;
struct Plan;
struct Queue;

struct Context : Object {
  static constexpr HandleType kHandleType = HandleType::kContext;
  Context() : Object(ObjectType::kContext) { context = this; }

  cl_context Get() const { return static_cast<cl_context>(handle); }
  // Lazy drivers report a failed allocation too late to fall back, so clsan holds back well before the device is full.
  bool MemoryIsShort(uint64_t wanted) const { return allocated_bytes + wanted > limits.memory / 4 * 3; }

  DeviceLimits limits;
  DriverProfile profile;
  std::atomic<bool> takes_null_buffers = false;  // The driver has been seen to.
  uint64_t allocated_bytes = 0;
  std::map<uintptr_t, Memory*> live_pointers;  // SVM and USM, by address.
  uint32_t awaited_destructors = 0;            // Callbacks of memory objects that the program has released.
  bool has_cancelled = false;                  // A user event has been set to an error.
  std::atomic<bool> has_failed = false;        // A command has, on the device.
  std::unordered_set<Queue*> queues;           // Until they are dead.
  Quarantine quarantine;
};

struct Queue : Object {
  static constexpr HandleType kHandleType = HandleType::kQueue;
  Queue() : Object(ObjectType::kQueue) {}

  cl_command_queue Get() const { return static_cast<cl_command_queue>(handle); }
  // A flush of clsan's, from any thread, would make the driver end a wait too early.
  bool WaitsSkipFlushedCommands() const { return context && context->profile.marker_waits; }
  // Makes up for that before a clFinish.
  void AwaitFlushedCommands() const;

  cl_device_id device = nullptr;
  bool on_device = false;
  Ref<Timeline> timeline;
};

// One of clsan's own commands on a piece of memory. The program knows nothing of it, so clsan orders its later
// commands after it.
struct Fence {
  SharedEvent event;
  Ticket follows;
  Extent copied_back{};  // From a stand-in, over whatever else has been written there meanwhile.
};

// Who is using a piece of memory, through any of its views.
struct Usage : FromSlab {
  PendingUses pending;
  uint32_t calls_in_progress = 0;
  uint32_t open_maps = 0;  // Also those that are on their way to the driver, or back.

  std::thread::id claimed_by;         // The thread that is enqueueing clsan's own commands on it,
  const void* claimed_for = nullptr;  // and for what.
  std::shared_ptr<Fence> fence;
  std::unique_ptr<Turns> turns;
};

struct ImageGeometry {
  // As if its pixels lay packed in a buffer.
  size_t RowPitch() const { return extent[0] * pixel_size; }
  size_t SlicePitch() const { return RowPitch() * std::max<size_t>(extent[1], 1); }
  size_t PackedSize() const { return SlicePitch() * std::max<size_t>(extent[2], 1); }

  std::array<size_t, 3> extent;  // Zero along an axis that the image lacks.
  size_t pixel_size;
  bool is_1d_array;
  bool has_mipmaps;
};

struct Memory : Object {
  static constexpr HandleType kHandleType = HandleType::kMemory;
  explicit Memory(ObjectType type) : Object(type) {}

  cl_mem Get() const { return static_cast<cl_mem>(handle); }
  bool IsView() const { return root != this; }
  bool IsPointer() const { return type == ObjectType::kSvm || type == ObjectType::kUsm; }
  bool IsLinear() const { return type != ObjectType::kImage && type != ObjectType::kPipe; }
  // The host may read and write it at any time.
  bool IsFineGrained() const { return IsPointer() && (flags & CL_MEM_SVM_FINE_GRAIN_BUFFER); }
  // Its place in the line for sampled checks. Needs the Lock. Null once it is dead.
  Turns* SamplingTurns();
  Extent InRoot() const { return {origin, IsView() && size != 0 ? origin + size : IsLinear() ? size : SIZE_MAX}; }
  uint64_t OwnBytes() const override { return IsView() ? 0 : size; }
  void Describe(Finding& finding) const override;
  void Bury() override;

  bool awaits_destructor = false;
  bool has_empty_properties = false;
  bool foreign = false;  // Shared with another API, or made with properties that clsan does not know.
  bool over_svm = false;
  bool moves_when_read = false;  // Shared USM that any command of clsan's would take from the host.
  bool over_alias = false;       // An image that the driver knows to be over an alias or a copy of its buffer.
  bool exported = false;         // Another API has been given a handle to it.
  cl_mem_flags flags = 0;
  Memory* root = this;    // The object that has the storage. Reached through `owner`.
  size_t origin = 0;      // Within the root.
  OnDemand<Usage> usage;  // Of a root only, as is the padding.
  Ref<Padding> padding;

  // Where its bytes lie, and who else sees them. A plain buffer has none of this until it is mapped or divided.
  struct Storage {
    uintptr_t host_pointer = 0;  // With CL_MEM_USE_HOST_PTR.
    uint32_t svm_band = 0;       // Where the driver counts offsets from the start of the padded SVM under the buffer.

    uint32_t sub_buffers = 0;
    uint32_t aliased_images = 0;
    std::unique_ptr<ImageGeometry> geometry;
    std::shared_ptr<Borrow> parent_borrow;  // For a sub-buffer that the driver takes for its parent's sibling.
    std::shared_ptr<Siblings> siblings;
    std::shared_ptr<OwnedBuffer> buffer_copy;           // What an image is really over, with Images::kCopy.
    std::shared_ptr<Allocation> allocation;             // Of SVM and USM.
    std::multimap<const void*, Ref<Mapping>> mappings;  // The open ones, by pointer.
    Ref<Mapping> last_unmapped;
  };
  Lazy<Storage> storage;
};

struct Program : Object {
  static constexpr HandleType kHandleType = HandleType::kProgram;
  Program() : Object(ObjectType::kProgram) {}

  void Bury() override {
    source.reset();
    kernels.clear();
  }

  std::shared_ptr<const KernelSource> source;
  std::map<std::string, Ref<const KernelInfo>> kernels;
  std::atomic<uint64_t> digest = 0;  // Of all else that it was made from: its binary, and its build options.
};

// As much of what the program has set as is cheap to keep for each launch.
struct ArgumentValue {
  // As wide as the padding would be. A copy that leaves padding out stalls on the stores that have just made it.
  enum class Form : uint32_t {
    kUnset,
    kScalar,    // `size` bytes of `bits`. It may be a handle.
    kWide,      // More than those hold. `bits` has its size, here and in the next.
    kSizeOnly,  // Local memory, or a null buffer.
    kAddress,   // The offset in the argument's object, or the address if there is none.
  };

  static ArgumentValue Of(size_t size, const void* value) {
    if (!value || size > sizeof bits) return {size, 0, value ? Form::kWide : Form::kSizeOnly};
    ArgumentValue scalar{0, static_cast<uint32_t>(size), Form::kScalar};
    // A constant size needs no call.
    size == 4   ? std::memcpy(&scalar.bits, value, 4)
    : size == 8 ? std::memcpy(&scalar.bits, value, 8)
                : std::memcpy(&scalar.bits, value, size);
    return scalar;
  }

  uint64_t bits = 0;
  uint32_t size = 0;
  Form form = Form::kUnset;
};

struct Argument {
  Ref<Object> object;
  ArgumentValue value;
  uint64_t digest = 0;  // Of a scalar's value, or of a memory object's size and flags.
  size_t size = 0;      // That the driver last accepted.
  enum class Takes : uint8_t { kNotAsked, kBuffer, kOther, kUnsure } takes = Takes::kNotAsked;
  bool was_refused = false;  // The last time that it was set.
};

// Its arguments are set by one thread at a time, and not while it is being launched.
struct Kernel : Object {
  static constexpr HandleType kHandleType = HandleType::kKernel;

  Kernel() : Object(ObjectType::kKernel) {}
  cl_kernel Get() const { return static_cast<cl_kernel>(handle); }
  void Describe(Finding& finding) const override { finding.kernels = {info->name}; }
  // The arguments stay: a launch borrows them, and some drivers run the kernel before its call returns.
  void Bury() override { plans.Clear(); }

  // These two keep the sums up to date, and return what was there.
  Ref<Object> SetObject(size_t index, Ref<Object> object) {
    Ref<Object>& bound = arguments[index].object;
    objects_digest +=
        Mix(index, reinterpret_cast<uintptr_t>(object.get())) - Mix(index, reinterpret_cast<uintptr_t>(bound.get()));
    return std::exchange(bound, std::move(object));
  }
  uint64_t SetDigest(size_t index, uint64_t digest) {
    values_digest += (2 * index + 1) * (digest - arguments[index].digest);
    return std::exchange(arguments[index].digest, digest);
  }

  Ref<const KernelInfo> info;
  std::vector<Argument> arguments;
  uint64_t objects_digest = 0;  // Of which object each argument is. It picks the plan.
  uint64_t values_digest = 0;
  std::vector<Ref<Memory>> indirect;         // What its exec info says that it reaches through pointers.
  uint32_t indirect_access = 0;              // A bit for each setting that lets it reach any allocation.
  std::shared_ptr<KernelSettings> settings;  // Null unless a check has asked for them.
  Ref<Surveyor> surveyor;
  PlanTable plans;
};

struct Event : Object {
  static constexpr HandleType kHandleType = HandleType::kEvent;
  Event() : Object(ObjectType::kEvent) {}

  void Describe(Finding& finding) const override;
  void Bury() override {
    ticket = {};
    answers_as.reset();
  }
  bool IsUserEvent() const { return std::string_view(made_by) == "clCreateUserEvent"; }

  const char* made_by = "";  // The call.
  Ref<const KernelInfo> kernel;
  Ticket ticket;   // Empty for an event that belongs to no command.
  Ref<Gate> gate;  // Of such an event, once a command waits for it.
  bool known_running = false;
  bool known_complete = false;
  bool cancellable = false;  // A user event that failed, or a command that was behind any.
  SharedEvent answers_as;    // The kernel's own event, if the program has that of the copy back from a stand-in.
};

// One open map. It is in the ledger, so one that is never unmapped is a leak.
struct Mapping : Object {
  // Memory next to the mapped region, which a check watches.
  struct Margin {
    size_t size = 0;
    bool is_band = false;
  };

  Mapping(Memory& memory, cl_map_flags flags) : Object(ObjectType::kMapping), flags(flags) {
    handle = this;  // Two maps can have one pointer.
    owner = &memory;
  }
  Memory& Target() const { return static_cast<Memory&>(*owner); }
  bool Writes() const { return flags != CL_MAP_READ; }
  Extent HostRange() const {
    return {reinterpret_cast<uintptr_t>(pointer), reinterpret_cast<uintptr_t>(pointer) + size + image_bytes};
  }
  void Describe(Finding& finding) const override {
    finding.names.emplace_back(Writes() ? "for writing" : "for reading");
  }

  cl_map_flags flags;
  size_t offset = 0;
  size_t image_bytes = 0;              // From its first pixel to its last. The size of an image's map stays zero.
  std::shared_ptr<const Rows> pixels;  // As an access has them.
  uint8_t* pointer = nullptr;          // The program's.
  Ticket ticket;
  Margin front;
  Margin back;
  bool through_parent = false;  // The driver maps the margins too, from the padded parent.
  bool by_hand = false;         // It maps them for reading, and clsan writes the region back.
  bool fills_bands = false;
  bool unmap_is_gated = false;  // The host may go on writing until it opens the gate.
};

struct Semaphore : Object {
  static constexpr HandleType kHandleType = HandleType::kSemaphore;
  Semaphore() : Object(ObjectType::kSemaphore) {}

  Ticket signal;  // The command that will signal it, until a wait takes that up.
};

// Null unless `object` is a T.
template <class T>
T* As(Object* object) {
  if (!object) return nullptr;
  const bool is_pointer = object->type == ObjectType::kSvm || object->type == ObjectType::kUsm;
  return (is_pointer ? HandleType::kMemory : HandleTypeOf(object->type)) == T::kHandleType ? static_cast<T*>(object)
                                                                                           : nullptr;
}

template <>
inline Mapping* As(Object* object) {
  return object && object->type == ObjectType::kMapping ? static_cast<Mapping*>(object) : nullptr;
}

inline constexpr cl_mem_flags kKernelAccessFlags = CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY;
inline constexpr cl_mem_flags kHostAccessFlags = CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS;
inline constexpr cl_mem_flags kHostPointerFlags = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

}  // namespace clsan
