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
  Ref<const KernelInfo> kernel;
  Range range;
  uint64_t arguments_digest = 0;
};

// How a command uses one memory object.
struct Access {
  Ref<Memory> memory;
  const Launch* launch = nullptr;  // With `argument`, if a kernel gets the object.
  uint32_t argument = 0;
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
  std::pmr::vector<Access> accesses{call.Scratch()};
  std::pmr::vector<Memory*> roots{call.Scratch()};  // Of the accesses, each once.

 private:
  std::vector<Ref<OwnedEvent>> own_events_;
  std::vector<cl_event> longer_wait_list_;
};

}  // namespace clsan
