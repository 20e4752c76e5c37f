#pragma once

#include <CL/cl_ext.h>

#include <atomic>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "core/lock.h"
#include "report/finding.h"
#include "support/attachments.h"
#include "support/lazy.h"
#include "support/ref.h"

namespace clsan {

// X(enumerator, C type, error for a bad one)
#define CLSAN_HANDLE_TYPES(X)                                             \
  X(kDevice, cl_device_id, CL_INVALID_DEVICE)                             \
  X(kContext, cl_context, CL_INVALID_CONTEXT)                             \
  X(kQueue, cl_command_queue, CL_INVALID_COMMAND_QUEUE)                   \
  X(kMemory, cl_mem, CL_INVALID_MEM_OBJECT)                               \
  X(kSampler, cl_sampler, CL_INVALID_SAMPLER)                             \
  X(kProgram, cl_program, CL_INVALID_PROGRAM)                             \
  X(kKernel, cl_kernel, CL_INVALID_KERNEL)                                \
  X(kEvent, cl_event, CL_INVALID_EVENT)                                   \
  X(kCommandBuffer, cl_command_buffer_khr, CL_INVALID_COMMAND_BUFFER_KHR) \
  X(kSemaphore, cl_semaphore_khr, CL_INVALID_SEMAPHORE_KHR)               \
  X(kAccelerator, cl_accelerator_intel, CL_INVALID_ACCELERATOR_INTEL)

enum class HandleType : uint8_t {
#define X(enumerator, ...) enumerator,
  CLSAN_HANDLE_TYPES(X)
#undef X
      kNone
};

template <class T>
inline constexpr HandleType kHandleType = HandleType::kNone;
#define X(enumerator, type, error) \
  template <>                      \
  inline constexpr HandleType kHandleType<type> = HandleType::enumerator;
CLSAN_HANDLE_TYPES(X)
#undef X

template <class T>
concept Handle = kHandleType<T>
!= HandleType::kNone;

const char* CName(HandleType type);
cl_int InvalidHandleError(HandleType type);

// X(enumerator, noun in reports, handle type)
#define CLSAN_OBJECT_TYPES(X)                         \
  X(kSubDevice, "sub-device", kDevice)                \
  X(kContext, "context", kContext)                    \
  X(kQueue, "queue", kQueue)                          \
  X(kBuffer, "buffer", kMemory)                       \
  X(kSubBuffer, "sub-buffer", kMemory)                \
  X(kImage, "image", kMemory)                         \
  X(kPipe, "pipe", kMemory)                           \
  X(kSampler, "sampler", kSampler)                    \
  X(kProgram, "program", kProgram)                    \
  X(kKernel, "kernel", kKernel)                       \
  X(kEvent, "event", kEvent)                          \
  X(kSvm, "SVM allocation", kNone)                    \
  X(kUsm, "USM allocation", kNone)                    \
  X(kMapping, "mapping", kNone)                       \
  X(kCommandBuffer, "command buffer", kCommandBuffer) \
  X(kSemaphore, "semaphore", kSemaphore)              \
  X(kAccelerator, "accelerator", kAccelerator)

enum class ObjectType : uint8_t {
#define X(enumerator, ...) enumerator,
  CLSAN_OBJECT_TYPES(X)
#undef X
};

const char* Noun(ObjectType type);

inline constexpr HandleType kHandleTypes[] = {
#define X(enumerator, noun, handle_type) HandleType::handle_type,
    CLSAN_OBJECT_TYPES(X)
#undef X
};

constexpr HandleType HandleTypeOf(ObjectType type) { return kHandleTypes[static_cast<size_t>(type)]; }

// The retains and releases of one object, counted by site so that it stays small however long the object lives.
class History {
 public:
  void Add(StackId site, bool retain);
  void AppendTo(std::vector<Site>& sites) const;

 private:
  struct Entry {
    StackId site;
    bool retain;
    uint64_t count;
  };
  std::vector<Entry> entries_;
};

// While one of these lives, the driver does not see the program's last release of the object.
struct Borrow {
  ~Borrow();
  std::vector<std::function<void()>> withheld_releases;
};

struct Context;

// What the ledger knows of one OpenCL object. It is "owned" while the program has references, "held" while only other
// objects or callbacks keep it alive, and "dead" after that.
struct Object : RefCounted {
  explicit Object(ObjectType type) : type(type) {}

  bool Owned() const { return references > 0; }
  // The one question that needs no Lock.
  bool Dead() const { return dead.load(std::memory_order_acquire); }

  // The memory that it takes up by itself.
  virtual uint64_t OwnBytes() const { return 0; }
  // Adds what tells this object from others of its type.
  virtual void Describe(Finding& /*finding*/) const {}
  // Lets go of all that a tombstone has no use for.
  virtual void Bury() {}

  const ObjectType type;
  // Whether the program could tell if the object lingered after its last release.
  bool end_is_observable = false;
  bool ignored = false;
  std::atomic<bool> dead = false;
  bool may_linger = false;        // A command frees it, behind a user event.
  bool address_reserved = false;  // Dead, but in quarantine: nothing else can have its address.
  bool young = false;             // An event that only its shard knows of so far.
  bool release_pending = false;   // An older one, of whose release only its shard knows.
  uint32_t death = 0;             // Its number among its table's tombstones.
  uint32_t references = 1;
  uint32_t holders = 0;
  StackId created = kNoStack;
  StackId last_released = kNoStack;  // Kept out of `history`, which for most objects then stays empty.
  void* handle = nullptr;
  uint64_t serial = 0;
  uint64_t size = 0;
  Context* context = nullptr;  // Reached through `owner`, which keeps it valid. Null if clsan never saw it made.
  Ref<Object> owner;

  // What an object lacks that is made, used and released once.
  struct Ownership {
    std::vector<Ref<Object>> also_keeps;
    History history;
    std::unique_ptr<std::string> label;
    std::weak_ptr<Borrow> borrow;
  };
  Lazy<Ownership> ownership;

  Attachments attached;  // The checks' own state.
};

std::shared_ptr<Borrow> BorrowObject(Lock& lock, Object& object);

// A finding about `object`, with its type, size and names filled in.
Finding FindingAbout(Kind kind, const Object& object);

// Every retain and release.
std::vector<Site> FullHistory(const Object& object);

// `a 4000-byte buffer`, `kernel "blur"`, `an event`.
std::string Mention(const Object& object);

}  // namespace clsan
