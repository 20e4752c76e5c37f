#pragma once

#include <map>
#include <thread>

#include "driver/profile.h"
#include "objects/device_limits.h"
#include "objects/kernel_info.h"
#include "objects/object.h"
#include "objects/quarantine.h"
#include "ordering/timeline.h"
#include "runtime/driver.h"
#include "runtime/sampling.h"

// What the ledger keeps for each type of object. The checks hang their own state here, as types that only they define.
namespace clsan {

class Allocation;
struct Guard;
struct Loan;
class Siblings;
struct Mapping;
struct Queue;
struct ContextGuards;
struct ContextLogbooks;
struct ProgramTwins;
struct KernelTwins;

struct Context : Object {
  static constexpr HandleType kHandleType = HandleType::kContext;
  Context() : Object(ObjectType::kContext) { context = this; }

  cl_context Get() const { return static_cast<cl_context>(handle); }
  // Lazy drivers report a failed allocation too late to fall back, so clsan holds back well before the device is full.
  bool MemoryIsShort(uint64_t wanted) const { return allocated_bytes + wanted > limits.memory / 4 * 3; }

  // Those that the host can enqueue on. Call it under the Lock.
  std::vector<Ref<Queue>> OwnedQueues() const;

  DeviceLimits limits;
  DriverProfile profile;
  std::atomic<bool> takes_null_buffers = false;  // The driver has been seen to.
  uint64_t allocated_bytes = 0;
  size_t live_pointers = 0;
  uint32_t awaited_destructors = 0;  // Callbacks of memory objects that the program has released.
  bool has_cancelled = false;        // A user event has been set to an error.
  std::vector<std::weak_ptr<Queue>> queues;
  Quarantine quarantine;
  Ref<ContextGuards> guards;
  Ref<ContextLogbooks> logbooks;
  std::atomic<size_t> twin_programs = 0;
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

// Bytes from `begin` up to `end`.
struct Extent {
  bool Empty() const { return begin >= end; }
  size_t Size() const { return end - begin; }
  bool Overlaps(const Extent& other) const { return std::max(begin, other.begin) < std::min(end, other.end); }
  void Cover(const Extent& other) {
    *this = Empty() ? other : Extent{std::min(begin, other.begin), std::max(end, other.end)};
  }

  size_t begin = 0;
  size_t end = 0;
};

// One of clsan's own commands on a piece of memory. The program knows nothing of it, so clsan orders its later
// commands after it.
struct Fence {
  Ref<OwnedEvent> event;
  Ticket follows;
  Extent copied_back{};  // From a stand-in, over whatever else has been written there meanwhile.
};

// Who is using a piece of memory, through any of its views.
struct Usage {
  PendingUses pending;
  uint32_t calls_in_progress = 0;
  uint32_t open_maps = 0;  // Also those that are on their way to the driver, or back.

  Extent written;              // Covers all that anything can have written.
  std::thread::id claimed_by;  // The thread that is enqueueing clsan's own commands on it.
  Ref<Fence> fence;
};

struct ImageGeometry {
  std::array<size_t, 3> extent;  // Zero along an axis that the image lacks.
  size_t pixel_size;
  bool is_1d_array;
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
  cl_mem_flags flags = 0;
  Memory* root = this;  // The object that has the storage. Reached through `owner`.
  size_t origin = 0;    // Within the root.
  Usage usage;          // Of a root only, as is the guard.
  Ref<Guard> guard;

  // What a plain buffer lacks until it is mapped or divided.
  struct More {
    uintptr_t host_pointer = 0;  // With CL_MEM_USE_HOST_PTR.
    uint32_t svm_band = 0;       // Where the driver counts offsets from the start of the padded SVM under the buffer.
    uint32_t map_count = 0;
    uint32_t sub_buffers = 0;
    uint32_t aliased_images = 0;
    std::unique_ptr<ImageGeometry> geometry;
    Ref<Borrow> parent_borrow;  // For a sub-buffer that the driver takes for its parent's sibling.
    Ref<Siblings> siblings;
    Ref<OwnedBuffer> buffer_copy;        // What an image is really over, with Images::kCopy.
    Ref<Allocation> allocation;          // Of SVM and USM.
    Ref<Loan> loan;                      // Of SVM, USM and CL_MEM_USE_HOST_PTR memory.
    std::vector<Ref<Mapping>> mappings;  // Of a root, through any of its views.
    Ref<Mapping> last_unmapped;
    std::unique_ptr<Turns> turns;
  };
  Lazy<More> more;
};

struct Program : Object {
  static constexpr HandleType kHandleType = HandleType::kProgram;
  Program() : Object(ObjectType::kProgram) {}

  void Bury() override {
    source.reset();
    twins.reset();
    kernels.clear();
  }

  Ref<const std::string> source;
  std::map<std::string, Ref<const KernelInfo>> kernels;
  Ref<const ProgramTwins> twins;
};

struct Argument {
  Ref<Object> object;
  uint64_t digest = 0;  // Of a scalar's value, or of a memory object's size and flags.
  enum class Takes : uint8_t { kNotAsked, kBuffer, kOther, kUnsure } takes = Takes::kNotAsked;
};

struct Kernel : Object {
  static constexpr HandleType kHandleType = HandleType::kKernel;
  Kernel() : Object(ObjectType::kKernel) {}

  cl_kernel Get() const { return static_cast<cl_kernel>(handle); }
  void Describe(Finding& finding) const override { finding.kernels = {info->name}; }

  void Bury() override { twins.reset(); }

  Ref<const KernelInfo> info;
  Ref<KernelTwins>
      twins;  // Null without kernel checks.
              // Kept when it dies: a launch borrows them, and some drivers run the kernel before its call returns.
  std::vector<Argument> arguments;
  std::vector<Ref<Memory>> indirect;  // What its exec info says that it reaches through pointers.
  uint32_t indirect_access = 0;       // A bit for each setting that lets it reach any allocation.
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
  bool known_complete = false;
  bool cancellable = false;    // A user event that failed, or a command that was behind any.
  Ref<OwnedEvent> answers_as;  // The kernel's own event, if the program has that of the copy back from a stand-in.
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

inline constexpr cl_mem_flags kKernelAccessFlags = CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY;
inline constexpr cl_mem_flags kHostAccessFlags = CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS;
inline constexpr cl_mem_flags kHostPointerFlags = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

}  // namespace clsan
