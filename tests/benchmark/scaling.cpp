// scaling NAME COUNT: call patterns whose time should grow in step with COUNT. Prints the seconds taken, and a zero.
// With no name, lists each with its usual count.

#include <chrono>
#include <cstdio>
#include <map>

#include "scenarios/harness/app.h"

namespace clsan::test {
namespace {

class Patterns : public App {
 public:
  using Pattern = std::pair<size_t, void (Patterns::*)(size_t)>;

  static std::map<std::string, Pattern> All() {
    return {{"user-events", {2000, &Patterns::UserEvents}},
            {"queues", {1000, &Patterns::Queues}},
            {"queues-on-one-buffer", {1000, &Patterns::QueuesOnOneBuffer}},
            {"chain-fed-by-fills", {2000, &Patterns::ChainFedByFills}},
            {"open-maps", {2000, &Patterns::OpenMaps}},
            {"pending-uploads", {3000, &Patterns::PendingUploads}},
            {"host-pointers", {3000, &Patterns::HostPointers}},
            {"host-pointers-to-one-array", {3000, &Patterns::HostPointersToOneArray}},
            {"listed-svm", {2000, &Patterns::ListedSvm}},
            {"temporaries", {3000, &Patterns::Temporaries}},
            {"held-up-temporaries", {2000, &Patterns::HeldUpTemporaries}},
            {"kernels-in-a-program", {100, &Patterns::KernelsInAProgram}},
            {"distinct-stacks", {10'000, &Patterns::DistinctStacks}}};
  }

  void Time(const Pattern& pattern, size_t count) {
    Launch(kernel_, {}, target_, 0);
    Finish();
    start_ = std::chrono::steady_clock::now();
    (this->*pattern.second)(count);
    Finish();
    std::printf("%.6f 0\n", std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count());
  }

 private:
  template <class Make>
  static auto Many(size_t count, Make make) {
    std::vector<std::invoke_result_t<Make, size_t>> made;
    for (size_t i = 0; i < count; ++i) made.push_back(make(i));
    return made;
  }

  void Upload(cl_mem to, size_t offset, const void* byte) const {
    Check(clEnqueueWriteBuffer(queue, to, CL_FALSE, offset, 1, byte, 0, nullptr, nullptr));
  }

  void UserEvents(size_t count) {
    const auto gates = Many(count, [&](size_t) { return UserEvent(); });
    for (cl_event gate : gates) Launch(kernel_, {.after = gate});
    for (cl_event gate : gates) Check(clSetUserEventStatus(gate, CL_COMPLETE));
  }

  void Queues(size_t count) {
    for (cl_command_queue each : Many(count, [&](size_t) { return Queue(); })) {
      Launch(kernel_, {.queue = each}, Filled(64));
      Check(clFinish(each));
    }
  }

  void QueuesOnOneBuffer(size_t count) {
    std::vector<char> bytes(count);
    const auto queues = Many(count, [&](size_t) { return Queue(); });
    for (size_t i = 0; i < count; ++i)
      Check(clEnqueueReadBuffer(queues[i], target_, CL_FALSE, 0, 1, &bytes[i], 0, nullptr, nullptr));
    for (cl_command_queue each : queues) Check(clFinish(each));
  }

  // Each launch comes to depend on all earlier fills, which have no order among themselves.
  void ChainFedByFills(size_t count) {
    const Owned unordered = Queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    const Owned fed = Buffer(count);
    std::vector<Owned<cl_event>> launches;
    launches.push_back(Launch(kernel_, {.queue = unordered}));
    for (size_t i = 0; i < count; ++i) {
      cl_event after[2] = {launches.back(), nullptr};
      Check(clEnqueueFillBuffer(unordered, fed, "", 1, i, 1, 0, nullptr, &after[1]));
      const Owned fill(after[1]);
      const size_t one = 1;
      cl_event done = nullptr;
      Check(clEnqueueNDRangeKernel(unordered, kernel_, 1, nullptr, &one, &one, 2, after, &done));
      launches.emplace_back(done);
    }
    Check(clFinish(unordered));
  }

  void OpenMaps(size_t count) {
    const Owned buffer = Filled(256 * count);
    for (void* mapped : Many(count, [&](size_t i) { return Map(buffer, CL_MAP_WRITE, 256 * i, 256); }))
      Unmap(buffer, mapped);
  }

  void PendingUploads(size_t count) {
    const std::vector<char> bytes(count);
    const Owned buffer = Buffer(count);
    for (size_t i = 0; i < count; ++i) Upload(buffer, i, &bytes[i]);
    Finish();
  }

  void HostPointers(size_t count) {
    std::vector<char> storage(64 * count);
    for ([[maybe_unused]] cl_mem lent :
         Many(count, [&](size_t i) { return Buffer(64, CL_MEM_USE_HOST_PTR, &storage[64 * i]); })) {
      Upload(target_, 0, "");
      Finish();
    }
  }

  void HostPointersToOneArray(size_t count) {
    char storage[64] = {};
    auto lent = Many(count, [&](size_t) { return Buffer(sizeof storage, CL_MEM_USE_HOST_PTR, storage); });
    while (!lent.empty()) lent.pop_back();
  }

  void ListedSvm(size_t count) {
    const auto pointers = Many(count, [&](size_t) { return SvmAlloc(64); });
    Check(clSetKernelExecInfo(kernel_, CL_KERNEL_EXEC_INFO_SVM_PTRS, count * sizeof(void*), pointers.data()));
    for (int i = 0; i < 10; ++i) Launch(kernel_, {}), Finish();
    for (void* pointer : pointers) clSVMFree(context, pointer);
  }

  void Temporaries(size_t count) {
    for (size_t i = 0; i < count; ++i) Launch(kernel_, {}, Filled(64));
  }

  // Meanwhile the program goes on waiting for another queue.
  void HeldUpTemporaries(size_t count) {
    const Owned held_up = Queue();
    const Owned gate = UserEvent();
    Check(clEnqueueMarkerWithWaitList(held_up, 1, gate.Address(), nullptr));
    for (size_t i = 0; i < count; ++i) {
      Launch(kernel_, {.queue = held_up}, Buffer(64));
      Read(target_, 1);
    }
    Check(clSetUserEventStatus(gate, CL_COMPLETE));
    Check(clFinish(held_up));
  }

  void KernelsInAProgram(size_t count) {
    std::string source;
    for (size_t i = 0; i < count; ++i)
      source += "kernel void k" + std::to_string(i) + "(global char* out) { *out = 1; }\n";
    const Owned program = Program(source.c_str());
    start_ = std::chrono::steady_clock::now();
    for (size_t i = 0; i < count; ++i)
      SetArguments(Owned(clCreateKernel(program, ("k" + std::to_string(i)).c_str(), nullptr)), target_);
  }

  // The bits of `path` choose the lines that the stack passes through.
  [[gnu::noinline]] size_t CreateAt(size_t path) {
    if (path > 1 && path % 2 == 0) return CreateAt(path / 2) ^ path;
    if (path > 1) return (CreateAt(path / 2) << 1) % 1000;
    return live_.emplace_back(Buffer(64)) != nullptr;
  }

  void DistinctStacks(size_t count) {
    for (size_t i = 0; i < count; ++i) Require(CreateAt((1 << 20) + i) != SIZE_MAX);
  }

  const Owned<cl_kernel> kernel_ = Kernel("zero");
  const Owned<cl_mem> target_ = Filled(64);
  std::vector<Owned<cl_mem>> live_;
  std::chrono::steady_clock::time_point start_;
};

}  // namespace
}  // namespace clsan::test

int main(int argc, char** argv) {
  using clsan::test::Patterns;
  const auto all = Patterns::All();
  if (argc == 3 && all.contains(argv[1])) {
    Patterns().Time(all.at(argv[1]), std::stoul(argv[2]));
    return 0;
  }
  for (const auto& [name, pattern] : all) std::printf("%s %zu\n", name.c_str(), pattern.first);
  return argc == 1 ? 0 : 2;
}
