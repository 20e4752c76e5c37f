#include "driver/probe.h"

#include <memory>
#include <numeric>
#include <optional>

#include "core/readbacks.h"
#include "driver/driver.h"

namespace clsan {
namespace {

constexpr std::chrono::seconds kLongestLaunch(5);
constexpr size_t kWords = 1024;
constexpr size_t kBytes = kWords * sizeof(cl_uint);
constexpr cl_uint kMark = 0xC15A;

// Plain subscripts, as in most kernels: those are what a compiler can give to bounds-checking hardware.
constexpr const char* kSource = R"(
kernel void clsan_stray(global uint* out, uint mark) { out[get_global_id(0)] = mark; }
#ifdef __IMAGE_SUPPORT__
kernel void clsan_pixels(global uint* out, read_only image1d_buffer_t in) {
  out[get_global_id(0)] = read_imageui(in, (int)get_global_id(0)).x;
}
#endif
)";

using Words = std::vector<cl_uint>;

class Bench {
 public:
  Bench(cl_context context, cl_device_id device, bool front_band)
      : context_(context),
        queue_(cl_.clCreateCommandQueue(context, device, 0, nullptr)),
        program_(cl_.clCreateProgramWithSource(context, 1, &source_, nullptr, nullptr)),
        built_(queue_.Get() && program_.Get() &&
               cl_.clBuildProgram(program_.Get(), 1, &device, "-w", nullptr, nullptr) == CL_SUCCESS) {
    const size_t alignment = Query<cl_uint>(cl_.clGetDeviceInfo, device, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8;
    front_words_ = front_band ? std::max(kBytes, alignment) / sizeof(cl_uint) : 0;
  }

  bool Ready() const { return built_; }

  Overruns TryOverrun() const {
    const OwnedBuffer parent(Counting(front_words_ + 2 * kWords, 0));
    const OwnedBuffer inner(Inner(parent));
    const Words seen = Run("clsan_stray", inner, kMark, kWords + 1, parent, front_words_ + 2 * kWords);
    if (seen.empty() || seen[front_words_] != kMark) return Overruns::kUnknown;
    return seen[front_words_ + kWords] == kMark ? Overruns::kLand : Overruns::kDropped;
  }

  // Whether they fare as images over plain buffers do, be that well or not.
  bool ImagesAgree() const {
    const OwnedBuffer plain(Counting(kWords, static_cast<cl_uint>(front_words_)));
    const OwnedBuffer parent(Counting(front_words_ + 2 * kWords, 0));
    return Pixels(plain) == Pixels(OwnedBuffer(Inner(parent)));
  }

 private:
  cl_mem Counting(size_t count, cl_uint from) const {
    Words words(count);
    std::iota(words.begin(), words.end(), from);
    return cl_.clCreateBuffer(context_, CL_MEM_COPY_HOST_PTR, count * sizeof(cl_uint), words.data(), nullptr);
  }

  cl_mem Inner(const OwnedBuffer& parent) const {
    const cl_buffer_region region{front_words_ * sizeof(cl_uint), kBytes};
    return parent.Get() ? cl_.clCreateSubBuffer(parent.Get(), 0, CL_BUFFER_CREATE_TYPE_REGION, &region, nullptr)
                        : nullptr;
  }

  // Nothing if the image cannot be made.
  std::optional<Words> Pixels(const OwnedBuffer& buffer) const {
    const cl_image_format format{CL_RGBA, CL_UNSIGNED_INT32};
    cl_image_desc description{};
    description.image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER;
    description.image_width = kWords / 4;
    description.buffer = buffer.Get();
    const OwnedBuffer image(buffer.Get() ? cl_.clCreateImage(context_, 0, &format, &description, nullptr, nullptr)
                                         : nullptr);
    if (!image.Get()) return std::nullopt;
    const OwnedBuffer out(Counting(kWords, 0));
    return Run("clsan_pixels", out, image.Get(), kWords / 4, out, kWords / 4);
  }

  // Launches a kernel with two arguments, and returns the start of `result`. Empty on any failure.
  Words Run(const char* name, const OwnedBuffer& out, auto second, size_t work_items, const OwnedBuffer& result,
            size_t count) const {
    const OwnedKernel kernel(cl_.clCreateKernel(program_.Get(), name, nullptr));
    auto words = std::make_unique<Words>(count);
    const size_t one = 1;
    cl_event read = nullptr;
    if (!kernel.Get() || !out.Get() || cl_.clSetKernelArg(kernel.Get(), 0, sizeof(cl_mem), &out.Get()) != CL_SUCCESS ||
        cl_.clSetKernelArg(kernel.Get(), 1, sizeof second, &second) != CL_SUCCESS ||
        cl_.clEnqueueNDRangeKernel(queue_.Get(), kernel.Get(), 1, nullptr, &work_items, &one, 0, nullptr, nullptr) !=
            CL_SUCCESS ||
        cl_.clEnqueueReadBuffer(queue_.Get(), result.Get(), CL_FALSE, 0, count * sizeof(cl_uint), words->data(), 0,
                                nullptr, &read) != CL_SUCCESS)
      return {};
    cl_.clFlush(queue_.Get());
    if (WaitAtMost(kLongestLaunch, OwnedEvent(read))) return *words;
    std::ignore = words.release();  // The driver may yet write into it.
    return {};
  }

  const cl_icd_dispatch& cl_ = Driver();
  const char* source_ = kSource;
  cl_context context_;
  Owned<cl_command_queue, &cl_icd_dispatch::clReleaseCommandQueue> queue_;
  OwnedProgram program_;
  bool built_;
  size_t front_words_ = 0;
};

}  // namespace

void Probe(cl_device_id device, DriverProfile& profile) {
  const Owned<cl_context, &cl_icd_dispatch::clReleaseContext> context(
      Driver().clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr));
  if (!context.Get()) return;
  const Bench bench(context.Get(), device, profile.front_bands);
  if (!bench.Ready()) return;
  if (profile.overruns == Overruns::kProbe) profile.overruns = bench.TryOverrun();
  if (profile.images_over_sub_buffers == Images::kProbe) {
    const Images otherwise = profile.maps == Maps::kInPlace ? Images::kAlias : Images::kFail;
    profile.images_over_sub_buffers = bench.ImagesAgree() ? Images::kWork : otherwise;
  }
}

}  // namespace clsan
