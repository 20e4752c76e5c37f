#pragma once

#include <array>

#include "objects/call.h"

namespace clsan {

struct Range {
  Range(cl_uint dimensions, const size_t* offset, const size_t* global, const size_t* local);

  size_t WorkItems() const { return global[0] * global[1] * global[2]; }
  // "global size 1024, local size 64".
  std::string Describe() const;
  bool operator==(const Range&) const = default;

  cl_uint dimensions;
  std::array<size_t, 3> offset{};
  std::array<size_t, 3> global{1, 1, 1};
  std::array<size_t, 3> local{};  // Zeros if left to the driver.
};

struct Launch {
  const KernelInfo* kernel;
  Range range;
  uint64_t arguments_digest = 0;
  cl_kernel handle = nullptr;  // Null in a command buffer, where the arguments are fixed.
  bool reaches_unlisted_pointers = false;
  bool checks_itself = false;  // It goes to a twin with kernel checks.
};

// How a command uses one memory object.
struct Access {
  enum class Use : uint8_t {
    kUnknown,  // It may read and write.
    kReads,
    kWrites,
    kGuessed,  // A kernel may use any allocation, and this is one.
    kMaps,
    kDiscards,  // A map that does not keep the bands that it takes in.
    kUnmaps,
    kMoves,
    kFrees,
  };

  static Access Of(Memory& memory, Use use = Use::kUnknown) {
    return {.memory = &memory, .use = use, .extent = memory.InRoot()};
  }

  bool TouchesContents() const { return use <= Use::kWrites; }
  bool MayWrite() const {
    return use == Use::kWrites || use == Use::kGuessed ||
           (use == Use::kUnknown && !(launch && (memory->flags & CL_MEM_READ_ONLY)));
  }
  // What the kernel's source says of the argument, or null.
  const Parameter* Declared() const { return launch ? launch->kernel->FindParameter(argument) : nullptr; }

  Memory* memory;                  // Kept by the call, or by the kernel or the command buffer that it names.
  const Launch* launch = nullptr;  // With `argument`, if a kernel gets the object.
  uint32_t argument = 0;
  Use use = Use::kUnknown;
  bool on_stand_in = false;
  Extent extent{};  // Within the root.
};

// Rows of the program's own memory that a command reads or writes.
struct HostRegion {
  uintptr_t Row(size_t index) const { return start + index / rows * slice_pitch + index % rows * row_pitch; }
  size_t AllRows() const { return rows * slices; }
  Extent Hull() const { return {start, Row(AllRows() - 1) + row_bytes}; }

  uintptr_t start = 0;
  size_t row_bytes = 0;
  size_t rows = 1;
  size_t row_pitch = 0;
  size_t slices = 1;
  size_t slice_pitch = 0;
  bool is_written = false;
};

// A command on its way to the driver, as the checks see it.
struct Submission {
  Submission(Call& call, Queue* queue, WaitList wait_list) : call(call), queue(queue), wait_list(wait_list) {}

  // Makes the command wait for one of clsan's own.
  void AlsoWaitFor(Ref<OwnedEvent> event);

  Call& call;
  Queue* queue;  // Null if clsan never saw it made.
  WaitList wait_list;
  Position position;
  bool blocking = false;
  const Launch* launch = nullptr;
  std::pmr::vector<HostRegion> host{call.Scratch()};
  std::pmr::vector<Access> accesses{call.Scratch()};
  std::pmr::vector<Memory*> roots{call.Scratch()};  // Of the accesses, each once.

 private:
  std::vector<Ref<OwnedEvent>> own_events_;
  std::vector<cl_event> longer_wait_list_;
};

}  // namespace clsan
