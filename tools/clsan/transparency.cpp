#include "transparency.h"

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <numeric>

#include "loaded_opencl.h"

namespace clsan {
namespace {

constexpr size_t kCount = 2048;
constexpr size_t kBytes = kCount * sizeof(cl_uint);

constexpr const char* kSource = R"(
kernel void add(global uint* data, uint amount) { data[get_global_id(0)] += amount; }
#ifdef __IMAGE_SUPPORT__
kernel void red(global uint* out, read_only image1d_buffer_t in) {
  out[get_global_id(0)] = read_imageui(in, (int)get_global_id(0)).x;
}
#endif
)";

using Words = std::vector<cl_uint>;

void Check(cl_int error) {
  if (error != CL_SUCCESS) std::_Exit(std::min(std::abs(error), TransparencyTest::kWrongResult - 1));
}

void Expect(bool right) {
  if (!right) std::_Exit(TransparencyTest::kWrongResult);
}

void Needs(bool available) {
  if (!available) std::_Exit(TransparencyTest::kDoesNotApply);
}

template <class Value>
Value Ask(auto query, auto handle, cl_uint name) {
  Value value{};
  query(handle, name, sizeof value, &value, nullptr);
  return value;
}

Words Counting(cl_uint from) {
  Words words(kCount);
  std::iota(words.begin(), words.end(), from);
  return words;
}

class Bench {
 public:
  explicit Bench(const std::vector<cl_device_id>& devices) {
    context = Make(CLSAN_LOADED(clCreateContext), CLSAN_LOADED(clReleaseContext), nullptr,
                   static_cast<cl_uint>(devices.size()), devices.data(), nullptr, nullptr);
    for (cl_device_id device : devices)
      queues.push_back(
          Make(CLSAN_LOADED(clCreateCommandQueue), CLSAN_LOADED(clReleaseCommandQueue), context, device, 0U));
    queue = queues.front();
    const char* source = kSource;
    program_ =
        Make(CLSAN_LOADED(clCreateProgramWithSource), CLSAN_LOADED(clReleaseProgram), context, 1U, &source, nullptr);
    Check(CLSAN_LOADED(clBuildProgram)(program_, 0, nullptr, "", nullptr, nullptr));
  }
  Bench(const Bench&) = delete;
  Bench& operator=(const Bench&) = delete;
  ~Bench() {
    Finish();
    std::for_each(releases_.rbegin(), releases_.rend(), [](const auto& release) { release(); });
  }

  // For a function that ends with the place for its error code.
  template <class Handle>
  Handle Make(auto create, cl_int (*release)(Handle), auto... arguments) {
    cl_int error = CL_SUCCESS;
    Handle handle = create(arguments..., &error);
    Check(error);
    releases_.emplace_back([=] { release(handle); });
    return handle;
  }

  cl_mem MakeMemory(auto create, auto... arguments) {
    return Make(create, CLSAN_LOADED(clReleaseMemObject), arguments...);
  }

  cl_mem Buffer() {
    return MakeMemory(CLSAN_LOADED(clCreateBuffer), context, CL_MEM_COPY_HOST_PTR, kBytes, Counting(0).data());
  }

  void Launch(const char* name, size_t work_items, cl_mem first, auto second) {
    cl_kernel kernel = Make(CLSAN_LOADED(clCreateKernel), CLSAN_LOADED(clReleaseKernel), program_, name);
    Check(CLSAN_LOADED(clSetKernelArg)(kernel, 0, sizeof(cl_mem), &first));
    Check(CLSAN_LOADED(clSetKernelArg)(kernel, 1, sizeof second, &second));
    Check(CLSAN_LOADED(clEnqueueNDRangeKernel)(queue, kernel, 1, nullptr, &work_items, nullptr, 0, nullptr, nullptr));
    Finish();
  }

  Words Read(cl_mem buffer) const {
    Words words(kCount);
    Check(CLSAN_LOADED(clEnqueueReadBuffer)(queue, buffer, CL_TRUE, 0, kBytes, words.data(), 0, nullptr, nullptr));
    return words;
  }

  void Finish() const { Check(CLSAN_LOADED(clFinish)(queue)); }

  cl_context context;
  std::vector<cl_command_queue> queues;
  cl_command_queue queue;

 private:
  cl_program program_;
  std::vector<std::function<void()>> releases_;
};

void SubBuffers(cl_device_id device) {
  Bench bench({device});
  cl_mem buffer = bench.Buffer();
  const cl_buffer_region half{kBytes / 2, kBytes / 2};
  cl_mem part = bench.MakeMemory(CLSAN_LOADED(clCreateSubBuffer), buffer, 0U, CL_BUFFER_CREATE_TYPE_REGION, &half);
  for (int i = 0; i < 2; ++i) bench.Launch("add", kCount / 2, part, cl_uint{5});
  const Words words = bench.Read(buffer);
  Expect(words[kCount / 2 - 1] == kCount / 2 - 1 && words[kCount / 2] == kCount / 2 + 10 && words.back() == kCount + 9);
  const auto info = CLSAN_LOADED(clGetMemObjectInfo);
  Expect(Ask<size_t>(info, part, CL_MEM_OFFSET) == half.origin &&
         !Ask<cl_mem>(info, buffer, CL_MEM_ASSOCIATED_MEMOBJECT));
}

void ImagesOverBuffers(cl_device_id device) {
  Needs(Ask<cl_bool>(CLSAN_LOADED(clGetDeviceInfo), device, CL_DEVICE_IMAGE_SUPPORT));
  Bench bench({device});
  const cl_image_format format{CL_RGBA, CL_UNSIGNED_INT32};
  cl_image_desc description{};
  description.image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER;
  description.image_width = kCount / 4;
  description.buffer = bench.Buffer();
  cl_mem image = bench.MakeMemory(CLSAN_LOADED(clCreateImage), bench.context, 0U, &format, &description, nullptr);
  bench.Launch("add", kCount, description.buffer, cl_uint{1});
  cl_mem out = bench.Buffer();
  bench.Launch("red", kCount / 4, out, image);
  const Words words = bench.Read(out);
  Expect(words[0] == 1 && words[kCount / 4 - 1] == kCount - 3);
}

void Maps(cl_device_id device) {
  Bench bench({device});
  cl_mem buffer = bench.Buffer();
  Words expected = Counting(1);
  bench.Launch("add", kCount, buffer, cl_uint{1});
  for (const auto& [first, count] : {std::pair<size_t, size_t>(0, kCount), {0, 8}, {256, 100}, {kCount - 8, 8}}) {
    cl_int error = CL_SUCCESS;
    auto* words = static_cast<cl_uint*>(CLSAN_LOADED(clEnqueueMapBuffer)(
        bench.queue, buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, first * sizeof(cl_uint), count * sizeof(cl_uint), 0,
        nullptr, nullptr, &error));
    Check(error);
    Expect(std::equal(words, words + count, &expected[first]));
    expected[first] = ++words[0];
    Check(CLSAN_LOADED(clEnqueueUnmapMemObject)(bench.queue, buffer, words, 0, nullptr, nullptr));
  }
  Expect(bench.Read(buffer) == expected);
}

// Through a buffer over it, so that the kernel shows where the driver takes it to start.
void Svm(cl_device_id device) {
  Needs(Ask<cl_bitfield>(CLSAN_LOADED(clGetDeviceInfo), device, CL_DEVICE_SVM_CAPABILITIES) != 0);
  Bench bench({device});
  auto* words = static_cast<cl_uint*>(CLSAN_LOADED(clSVMAlloc)(bench.context, CL_MEM_READ_WRITE, kBytes, 0));
  Check(words ? CL_SUCCESS : CL_MEM_OBJECT_ALLOCATION_FAILURE);
  Check(CLSAN_LOADED(clEnqueueSVMMap)(bench.queue, CL_TRUE, CL_MAP_WRITE, words, kBytes, 0, nullptr, nullptr));
  std::iota(words, words + kCount, 0);
  Check(CLSAN_LOADED(clEnqueueSVMUnmap)(bench.queue, words, 0, nullptr, nullptr));
  bench.Finish();
  {
    cl_int error = CL_SUCCESS;
    cl_mem buffer = CLSAN_LOADED(clCreateBuffer)(bench.context, CL_MEM_USE_HOST_PTR, kBytes, words, &error);
    Check(error);
    bench.Launch("add", kCount, buffer, cl_uint{3});
    Expect(bench.Read(buffer) == Counting(3));
    Check(CLSAN_LOADED(clReleaseMemObject)(buffer));
  }
  CLSAN_LOADED(clSVMFree)(bench.context, words);
}

void TwoDevices(cl_device_id device) {
  std::vector<cl_device_id> others =
      Devices(Ask<cl_platform_id>(CLSAN_LOADED(clGetDeviceInfo), device, CL_DEVICE_PLATFORM));
  std::erase(others, device);
  Needs(!others.empty());
  Bench bench({device, others.front()});
  cl_mem buffer = bench.Buffer();
  for (cl_uint step = 0; step < 4; ++step) {
    bench.Launch("add", kCount, buffer, cl_uint{1});
    bench.queue = bench.queues[(step + 1) % 2];
  }
  Expect(bench.Read(buffer) == Counting(4));
  bench.queue = bench.queues[0];
  bench.Launch("add", kCount, buffer, cl_uint{1});
  Check(CLSAN_LOADED(clEnqueueWriteBuffer)(bench.queues[1], buffer, CL_TRUE, 0, kBytes, Counting(9).data(), 0, nullptr,
                                           nullptr));
  Expect(bench.Read(buffer) == Counting(9));
}

constexpr TransparencyTest kTests[] = {{"sub-buffers", SubBuffers},
                                       {"images over buffers", ImagesOverBuffers},
                                       {"maps", Maps},
                                       {"SVM", Svm},
                                       {"two devices", TwoDevices}};

}  // namespace

std::span<const TransparencyTest> TransparencyTests() { return kTests; }

}  // namespace clsan
