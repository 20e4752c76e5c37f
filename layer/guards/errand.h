#pragma once

#include "guards/guard.h"

namespace clsan {

// Memory on which this thread is about to enqueue clsan's own commands. Other threads' commands on it wait until the
// claim ends, by when they can be ordered after ours.
class Claims {
 public:
  Claims() = default;
  Claims(const Claims&) = delete;
  Claims& operator=(const Claims&) = delete;
  ~Claims();

  // Using a parent while its sub-buffer is written or mapped is undefined. So this fails unless no map is open and
  // every use ends before `position`. `own_calls` is 1 if the caller is itself in a call that uses the memory.
  bool TryClaim(Lock& lock, Memory& root, const Position& position, uint32_t own_calls);

 private:
  std::vector<Ref<Memory>> claimed_;
};

// A chain of clsan's own commands on one of the program's queues. Planned under the Lock, run outside it. None blocks.
class Errand {
 public:
  enum class Start { kAfterWaitList, kAfterEverything };

  Errand(Queue& queue, Start start, bool gated) : queue_(queue), start_(start), gated_(gated) {}

  // The guard's memory must be claimed.
  void Inspect(Lock& lock, const Ref<Guard>& guard);
  void Arm(Lock& lock, const Ref<Guard>& guard);

  bool Empty() const { return tasks_.empty(); }

  // `follows` is what the chain's start waits for. Returns the event of the last command, or null if there was none.
  Ref<OwnedEvent> Run(WaitList wait_list, const Ticket& follows);

 private:
  struct Task {
    Ref<Guard> guard;
    Ref<OwnedBuffer> parent;
    bool arms;
    std::vector<uint8_t> bands{};
    bool enqueued = false;
  };

  template <class Enqueue>
  bool Append(Enqueue enqueue);
  void Publish(Lock& lock, Task& task, const Ticket& follows);

  Queue& queue_;
  Start start_;
  bool gated_;
  std::vector<Task> tasks_;
  WaitList wait_list_;
  Ref<OwnedEvent> last_;
};

}  // namespace clsan
