#pragma once

#include "checks/guards/guard.h"
#include "checks/guards/scan_kernel.h"
#include "support/budget.h"

namespace clsan::guards {

// Two reads on a discrete GPU, the stall that they cause, and the comparison.
inline Budget::Duration InspectionCost(const Layout& layout) { return Budget::Duration(40 + layout.band / 400); }

// Memory on which this thread is about to enqueue clsan's own commands. Other threads' commands on it wait until the
// claim ends, by when they can be ordered after ours.
class Claims {
 public:
  Claims() = default;
  Claims(const Claims&) = delete;
  Claims& operator=(const Claims&) = delete;
  ~Claims() { End(); }

  void End();

  // Using a parent while its sub-buffer is written or mapped is undefined. So this fails unless no map is open and
  // every use ends before `position`. `own_calls` is 1 if the caller is itself in a call that uses the memory.
  bool TryClaim(Lock& lock, Memory& root, const Position& position, uint32_t own_calls);

 private:
  std::vector<Ref<Memory>> claimed_;
};

// A chain of clsan's own commands on one of the program's queues. Planned under the Lock, run outside it. None blocks.
// It never goes behind a user event: if that fails, drivers lose some of the commands behind it, or crash.
class CommandChain {
 public:
  enum class Start { kAfterWaitList, kAfterEverything };

  CommandChain(Queue& queue, Start start) : queue_(queue), start_(start) {}

  // The guard's memory must be claimed.
  void Inspect(Lock& lock, const Ref<Guard>& guard, std::shared_ptr<Contents> contents = nullptr);
  void Arm(Lock& lock, const Ref<Guard>& guard);

  // Reads what Inspect will compare with.
  void Capture(Lock& lock, const Ref<Guard>& guard, std::shared_ptr<Contents> contents);
  // Sets `done` if the copy was enqueued.
  void Copy(cl_mem from, cl_mem to, size_t size, bool& done);

  void Scan(std::shared_ptr<ScanKernel> scan_kernel, ScanKernel::Item item);

  bool Scans(const Guard& guard) const;
  bool Empty() const { return tasks_.empty() && scanned_.empty(); }

  // `follows` is what the chain's start waits for. Returns the event of the last command, or null if there was none.
  SharedEvent Run(WaitList wait_list, const Ticket& follows);

 private:
  struct Task {
    enum class Kind { kInspect, kArm, kCapture, kCopy } kind;
    Ref<Guard> guard{};
    Ref<Padding> padding{};
    std::shared_ptr<Contents> contents{};
    std::vector<uint8_t> bands{};
    bool fetch_first = false;
    bool enqueued = false;
    cl_mem from = nullptr;
    cl_mem to = nullptr;
    size_t size = 0;
    bool* done = nullptr;
  };

  bool Enqueue(Task& task);
  template <class Command>
  bool Append(Command enqueue);
  void Publish(Lock& lock, Task& task, const Ticket& follows);

  Queue& queue_;
  Start start_;

  std::vector<Task> tasks_;
  std::shared_ptr<ScanKernel> scan_kernel_;
  std::vector<ScanKernel::Item> scanned_;
  WaitList wait_list_;
  SharedEvent last_;
};

}  // namespace clsan::guards
