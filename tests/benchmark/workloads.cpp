// workloads NAME [COUNT]: the call patterns that cost an interposer the most. Prints the seconds that the loop took,
// and the bytes resident at its end. With no name, lists those that the benchmark compares.

#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <functional>
#include <map>
#include <thread>

#include "scenarios/harness/app.h"

namespace clsan::test {
namespace {

constexpr const char* kSource = R"(
kernel void sum(global float* x, global float* y, global float* out) {
  out[get_global_id(0)] = x[get_global_id(0)] + y[get_global_id(0)];
}
kernel void scale(global float* x, global float* out, float by) { out[get_global_id(0)] = by * x[get_global_id(0)]; }
kernel void window(global float* x, global float* out, int first) { out[get_global_id(0)] = x[first + get_global_id(0)]; }
kernel void gather(global float* x, global int* at, global float* out) { out[get_global_id(0)] = x[at[get_global_id(0)]]; }
kernel void product(global float* x, global float* y, global float* out, int side) {
  int row = get_global_id(0) / side, column = get_global_id(0) % side;
  float dot = 0;
  for (int i = 0; i < side; ++i) dot += x[row * side + i] * y[i * side + column];
  out[get_global_id(0)] = dot;
}
)";

constexpr size_t kItems = 1024;
constexpr size_t kBytes = kItems * sizeof(float);

class Workloads : public App {
 public:
  struct Workload {
    int count;
    void (Workloads::*run)(int);
    bool compared = true;
  };

  static std::map<std::string, Workload> All() {
    return {{"tiny-launches", {50'000, &Workloads::TinyLaunches}},
            {"changing-sizes", {50'000, &Workloads::ChangingSizes}},
            {"changing-scalars", {50'000, &Workloads::ChangingScalars}},
            {"sliding-window", {50'000, &Workloads::SlidingWindow}},
            {"tiny-gathers", {50'000, &Workloads::TinyGathers}},
            {"events", {50'000, &Workloads::Events}},
            {"launch-and-read", {10'000, &Workloads::LaunchAndRead}},
            {"buffer-churn", {10'000, &Workloads::BufferChurn}},
            {"large-uploads", {200, &Workloads::LargeUploads}},
            {"map-loop", {5'000, &Workloads::MapLoop}},
            {"arena", {50'000, &Workloads::Arena}},
            {"matmul", {30, &Workloads::Matmul}},
            {"four-threads", {100'000, &Workloads::FourThreads}},
            {"threads-launching", {15'000, &Workloads::ThreadsLaunching}},
            {"two-queues", {50'000, &Workloads::TwoQueues}},
            {"pipeline", {10'000, &Workloads::Pipeline}},
            {"many-live-buffers", {100'000, &Workloads::ManyLiveBuffers}},
            {"same-launch", {50'000, &Workloads::SameLaunch, false}},
            {"chained-events", {50'000, &Workloads::ChainedEvents, false}},
            {"repeats-on-temporaries", {1'000, &Workloads::RepeatsOnTemporaries, false}},
            {"many-used-buffers", {100'000, &Workloads::ManyUsedBuffers, false}},
            {"many-padded-buffers", {100'000, &Workloads::ManyPaddedBuffers, false}},
            {"create-release", {1'000'000, &Workloads::CreateRelease, false}},
            {"launches-among-buffers", {1'000, &Workloads::LaunchesAmongBuffers, false}},
            {"calls-among-buffers", {1'000, &Workloads::CallsAmongBuffers, false}},
            {"leak-sites", {1'000, &Workloads::LeakSites, false}}};
  }

  void Time(const Workload& workload, int count) {
    // Drivers compile at the first launch.
    Go(sum_, kItems, x_, y_, out_);
    Go(scale_, kItems, x_, out_, 1.0F);
    Go(product_, side_ * side_, x_, y_, out_, static_cast<int>(side_));
    Finish();
    RestartClock();
    (this->*workload.run)(count);
    Finish();
    const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start_;
    long pages = 0;
    std::ifstream("/proc/self/statm") >> pages >> pages;
    std::printf("%.6f %ld\n", took.count(), pages * sysconf(_SC_PAGESIZE));
  }

 private:
  void RestartClock() { start_ = std::chrono::steady_clock::now(); }

  template <class... Arguments>
  void Go(cl_kernel kernel, size_t items, const Arguments&... arguments) {
    SetArguments(kernel, arguments...);
    const size_t local = 64;
    Check(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &items, &local, 0, nullptr, event_));
  }

  void ReadOne(cl_mem buffer) const {
    float value = 0;
    Check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof value, &value, 0, nullptr, nullptr));
  }

  void InBursts(int count, const std::function<void(size_t)>& launch) const {
    for (size_t i = 0; i < static_cast<size_t>(count); ++i) {
      launch(i);
      if (i % 500 == 0) Finish();
    }
  }

  void InBurstsAfterOne(int count, const std::function<void(size_t)>& launch) {
    InBursts(1, launch);
    RestartClock();
    InBursts(count, launch);
  }

  void TinyLaunches(int count) {
    InBursts(count, [&](size_t i) { Go(sum_, kItems, x_, i % 2 ? y_ : out_, i % 2 ? out_ : y_); });
  }

  void SameLaunch(int count) {
    InBursts(count, [&](size_t) { Go(sum_, kItems); });
  }

  void ChangingSizes(int count) {
    InBursts(count, [&](size_t i) { Go(sum_, 64 * (1 + i % 97)); });
  }

  void ChangingScalars(int count) {
    InBursts(count, [&](size_t i) { Go(scale_, kItems, x_, out_, static_cast<float>(i)); });
  }

  // With kernel checks, each of these needs a proof of its own.
  void SlidingWindow(int count) {
    const Owned window(clCreateKernel(program_, "window", nullptr));
    InBurstsAfterOne(count, [&](size_t i) { Go(window, kItems, x_, out_, static_cast<int>(i % 50'000)); });
  }

  // And none of these can be proved.
  void TinyGathers(int count) {
    const Owned gather(clCreateKernel(program_, "gather", nullptr));
    InBurstsAfterOne(count, [&](size_t) { Go(gather, kItems, x_, y_, out_); });
  }

  void Events(int count) {
    cl_event done = nullptr;
    event_ = &done;
    InBursts(count, [&](size_t) {
      Go(sum_, kItems);
      Check(clReleaseEvent(done));
    });
    event_ = nullptr;
  }

  void ChainedEvents(int count) {
    cl_event last = nullptr;
    Check(clEnqueueMarkerWithWaitList(queue, 0, nullptr, &last));
    InBursts(count, [&](size_t) {
      const Owned earlier(last);
      const size_t local = 64;
      Check(clEnqueueNDRangeKernel(queue, sum_, 1, nullptr, &kItems, &local, 1, earlier.Address(), &last));
    });
    Check(clReleaseEvent(last));
  }

  void RepeatsOnTemporaries(int kernel_count) {
    for (int k = 0; k < kernel_count; ++k) {
      cl_kernel kernel = kernels_.emplace_back(clCreateKernel(program_, "sum", nullptr));
      for (int temporary = 0; temporary < 100; ++temporary) {
        const Owned brief = Buffer(256);
        for (int i = 0; i < 3; ++i) Go(kernel, 64, x_, y_, brief);
      }
      Finish();
    }
  }

  void LaunchAndRead(int count) {
    for (int i = 0; i < count; ++i) {
      Go(sum_, kItems);
      ReadOne(out_);
    }
  }

  void BufferChurn(int count) {
    for (size_t i = 0; i < static_cast<size_t>(count); ++i) {
      const Owned brief = Buffer(kBytes + i % 8 * 256);
      Go(sum_, kItems, x_, y_, brief);
      ReadOne(brief);
    }
  }

  void LargeUploads(int count) {
    const std::vector<char> source(16 << 20, 1);
    const Owned target = Buffer(source.size());
    Write(target, source.data(), source.size());
    RestartClock();
    for (int i = 0; i < count; ++i) {
      Check(clEnqueueWriteBuffer(queue, target, CL_FALSE, 0, source.size(), source.data(), 0, nullptr, nullptr));
      Go(sum_, kItems, target, y_, out_);
      Finish();
    }
  }

  void MapLoop(int count) {
    constexpr size_t kSize = 64 << 10;
    const Owned in = Filled(kSize, 0);
    const Owned result = Filled(kSize, 0);
    for (int i = 0; i < count; ++i) {
      Check(clEnqueueUnmapMemObject(queue, in, std::memset(Map(in, CL_MAP_WRITE, 0, kSize), 0, kSize), 0, nullptr,
                                    nullptr));
      Go(sum_, kItems, in, y_, result);
      Check(clEnqueueUnmapMemObject(queue, result, Map(result, CL_MAP_READ, 0, kSize), 0, nullptr, nullptr));
    }
  }

  void Arena(int count) {
    constexpr size_t kSlices = 16;
    const Owned arena = Filled(kSlices * kBytes, 0);
    std::vector<Owned<cl_mem>> slices;
    for (size_t i = 0; i < kSlices; ++i) slices.push_back(SubBuffer(arena, i * kBytes, kBytes));
    InBursts(count, [&](size_t i) {
      Go(sum_, kItems, slices[i % kSlices], slices[(i + 1) % kSlices], slices[(i + 2) % kSlices]);
    });
    Finish();
  }

  void Matmul(int count) {
    for (int i = 0; i < count; ++i) Go(product_, side_ * side_);
  }

  void FourThreads(int count) {
    std::jthread threads[4];
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        for (int i = 0; i < count; ++i) Check(clSetUserEventStatus(UserEvent(), CL_COMPLETE));
      });
    }
  }

  void ThreadsLaunching(int count) {
    std::jthread threads[4];
    for (std::jthread& thread : threads) {
      thread = std::jthread(
          [&, own = Queue(), kernel = Owned(clCreateKernel(program_, "sum", nullptr)), result = Buffer(kBytes)] {
            SetArguments(kernel, x_, y_, result);
            const size_t local = 64;
            for (int i = 0; i < count; ++i) {
              Check(clEnqueueNDRangeKernel(own, kernel, 1, nullptr, &kItems, &local, 0, nullptr, nullptr));
              if (i % 500 == 0 || i == count - 1) Check(clFinish(own));
            }
          });
    }
  }

  // Nothing orders them, and both read one input through a pointer that is not const.
  void TwoQueues(int count) {
    const Owned other = Queue();
    const Owned second(clCreateKernel(program_, "scale", nullptr));
    const size_t local = 64;
    InBurstsAfterOne(count, [&](size_t i) {
      if (i % 2 != 0) return Go(scale_, kItems, x_, out_, static_cast<float>(i));
      SetArguments(second, x_, y_, static_cast<float>(i));
      Check(clEnqueueNDRangeKernel(other, second, 1, nullptr, &kItems, &local, 0, nullptr, nullptr));
      if (i % 500 == 0) Check(clFinish(other));
    });
    Check(clFinish(other));
  }

  // One queue uploads to two buffers in turn, the other computes on them, and events order the two.
  void Pipeline(int count) {
    const Owned uploads = Queue();
    const std::vector<char> source(kBytes);
    const Owned<cl_mem> stages[] = {Filled(kBytes, 0), Filled(kBytes, 0)};
    std::optional<Owned<cl_event>> used[2];
    const size_t local = 64;
    InBursts(count, [&](size_t i) {
      std::optional<Owned<cl_event>>& last_use = used[i % 2];
      cl_event done = nullptr;
      Check(clEnqueueWriteBuffer(uploads, stages[i % 2], CL_FALSE, 0, kBytes, source.data(), last_use ? 1 : 0,
                                 last_use ? last_use->Address() : nullptr, &done));
      const Owned uploaded(done);
      Check(clFlush(uploads));
      SetArguments(sum_, stages[i % 2], y_, out_);
      Check(clEnqueueNDRangeKernel(queue, sum_, 1, nullptr, &kItems, &local, 1, uploaded.Address(), &done));
      Check(clFlush(queue));
      last_use.emplace(done);
    });
    Finish();
  }

  void ManyLiveBuffers(int count) {
    for (int i = 0; i < count; ++i) live_.push_back(Buffer(256));
  }

  void ManyUsedBuffers(int count) {
    InBursts(count, [&](size_t) { Go(sum_, 64, x_, y_, live_.emplace_back(Buffer(256))); });
  }

  // What clsan asks of the driver for those, once bands are narrow.
  void ManyPaddedBuffers(int count) {
    for (int i = 0; i < count; ++i) live_.push_back(SubBuffer(Buffer(3 * 256), 256, 256));
  }

  void CreateRelease(int count) {
    for (size_t i = 0; i < static_cast<size_t>(count); ++i) Buffer(256 + i % 1000);
  }

  void LaunchesAmongBuffers(int live) {
    ManyLiveBuffers(live);
    RestartClock();
    TinyLaunches(20'000);
  }

  void CallsAmongBuffers(int live) {
    ManyLiveBuffers(live);
    RestartClock();
    for (size_t i = 0; i < 200'000; ++i) {
      cl_mem old = live_[i * 7919 % live_.size()];
      Check(clRetainMemObject(old));
      Check(clReleaseMemObject(old));
      Buffer(256);
    }
  }

  // The bits of `site` choose the lines that the stack passes through. Its top bit sets the depth.
  [[gnu::noinline]] int LeakAt(int site) {
    if (site > 1 && site % 2 == 0) return LeakAt(site / 2) ^ site;
    if (site > 1) return (LeakAt(site / 2) << 1) % 1000;
    return Buffer(64).Leak() ? 1 : 0;
  }

  void LeakSites(int sites) {
    for (int i = 0; i < 100 * sites; ++i) Require(LeakAt((1 << 14) + i % sites) >= 0);
  }

  const size_t side_ = Ask<cl_device_type>(clGetDeviceInfo, device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU ? 2048 : 256;
  const Owned<cl_mem> x_ = Filled(side_ * side_ * sizeof(float), 0);
  const Owned<cl_mem> y_ = Filled(side_ * side_ * sizeof(float), 0);
  const Owned<cl_mem> out_ = Filled(side_ * side_ * sizeof(float), 0);
  const Owned<cl_program> program_ = Program(kSource);
  const Owned<cl_kernel> sum_{clCreateKernel(program_, "sum", nullptr)};
  const Owned<cl_kernel> scale_{clCreateKernel(program_, "scale", nullptr)};
  const Owned<cl_kernel> product_{clCreateKernel(program_, "product", nullptr)};
  std::vector<Owned<cl_mem>> live_;
  std::vector<Owned<cl_kernel>> kernels_;
  cl_event* event_ = nullptr;
  std::chrono::steady_clock::time_point start_;
};

}  // namespace
}  // namespace clsan::test

int main(int argc, char** argv) {
  using namespace clsan::test;
  const auto all = Workloads::All();
  const std::string name = argc > 1 ? argv[1] : "";
  if (name == "device") {
    char device[256];
    Check(clGetDeviceInfo(App().device, CL_DEVICE_NAME, sizeof device, device, nullptr));
    std::puts(device);
  } else if (name == "platforms") {
    cl_uint count = 0;
    Check(clGetPlatformIDs(0, nullptr, &count));
    std::printf("%u\n", count);
  } else if (name == "one-launch") {
    App app;
    const Owned buffer = app.Filled(kBytes);
    app.Zero(buffer, 0, kBytes);
    app.Read(buffer, kBytes);
  } else if (all.contains(name)) {
    Workloads().Time(all.at(name), argc > 2 ? std::atoi(argv[2]) : all.at(name).count);
  } else {
    for (const auto& [listed, workload] : all) {
      if (workload.compared) std::puts(listed.c_str());
    }
    return name.empty() ? 0 : 2;
  }
}
