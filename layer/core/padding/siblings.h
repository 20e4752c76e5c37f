#pragma once

#include <atomic>
#include <thread>

#include "core/ledger/records.h"

namespace clsan {

// The program's sub-buffers of a padded buffer, which to the driver are sub-buffers that lie inside another one.
// NVIDIA's driver crashes if the outer one is destroyed first, and pending commands can keep an inner one past its
// release.
class Siblings : public std::enable_shared_from_this<Siblings> {
 public:
  explicit Siblings(cl_context context) : context_(context) {}

  void Add(cl_mem sibling);

  // Calls `release` once all of them are gone: now, or else on a thread of its own.
  void Then(std::function<void()> release);

 private:
  cl_context context_;
  std::atomic<uint32_t> alive_ = 0;
  std::atomic<std::thread::id> last_destroyer_{};
};

}  // namespace clsan
