#pragma once

#include <atomic>

#include "checks/guards/guard.h"

namespace clsan::guards {

// A kernel that looks at bands where they are, for check=every-launch: reading them back after each launch costs
// seventy times the launch. It tells the host nothing. At the first damage it stamps the launch's place among the
// scanned ones into the far end of the front band, where the next ordinary check finds it.
class ScanKernel {
 public:
  static constexpr size_t kMostBands = 4;

  struct Item {
    Ref<Guard> guard;
    Ref<Padding> padding;
    uint32_t launch = 0;
  };

  explicit ScanKernel(cl_context context) : context_(context) {}
  ScanKernel(const ScanKernel&) = delete;
  ScanKernel& operator=(const ScanKernel&) = delete;
  ~ScanKernel();

  static bool Suits(const Guard& guard);

  // Puts the pattern back in place of a stamp, and returns its launch.
  static std::optional<uint32_t> TakeStamp(const Layout& layout, std::span<uint8_t> front_band);

  // Builds the kernel the first time. Not under the Lock.
  void Prepare();
  bool Ready() const { return kernel_ != nullptr; }

  // Takes at most kMostBands.
  cl_int Enqueue(cl_command_queue queue, std::span<const Item> items, cl_uint count, const cl_event* after,
                 cl_event* done);

 private:
  void Build();

  cl_context context_;
  std::atomic<bool> tried_ = false;
  std::atomic<cl_kernel> kernel_ = nullptr;
  cl_mem table_ = nullptr;
  std::atomic<bool> busy_ = false;
};

}  // namespace clsan::guards
