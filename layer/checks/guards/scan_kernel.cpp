#include "checks/guards/scan_kernel.h"

#include <cstring>

#include "support/own_stack.h"
#include "support/text.h"

namespace clsan::guards {
namespace {

// No pattern has these bytes, and they read the same in either byte order.
constexpr uint32_t kStampMark = 0x5A3C3C5A;
constexpr size_t kStampBytes = 6;
constexpr size_t kWorkItems = 2048;

// The members of `at` are the width of a band, the start of the back band, and where each band's pattern starts.
constexpr const char* kSource = R"(
void scan_one(global uchar* parent, ulong4 at, uint launch, global const uchar* table) {
  bool damaged = false;
  for (ulong i = 16 * get_global_id(0); i < at.x; i += 16 * get_global_size(0)) {
    damaged |= any(vload16(0, parent + i) != vload16(0, table + at.z + i));
    damaged |= any(vload16(0, parent + at.y + i) != vload16(0, table + at.w + i));
  }
  if (damaged && all(vload8(0, parent) == vload8(0, table + at.z))) {
    parent[4] = launch;
    parent[5] = launch >> 8;
    *(global uint*)parent = MARK;
  }
}

kernel void clsan_scan(global uchar* a, global uchar* b, global uchar* c, global uchar* d, ulong16 at, uint4 launches,
                         global const uchar* table) {
  scan_one(a, at.lo.lo, launches.x, table);
  scan_one(b, at.lo.hi, launches.y, table);
  scan_one(c, at.hi.lo, launches.z, table);
  scan_one(d, at.hi.hi, launches.w, table);
}
)";

}  // namespace

ScanKernel::~ScanKernel() {
  AfterUnlock([kernel = kernel_.load(), table = table_] {
    if (kernel) Driver().clReleaseKernel(kernel);
    if (table) Driver().clReleaseMemObject(table);
  });
}

bool ScanKernel::Suits(const Guard& guard) {
  return !guard.memory->IsPointer() && guard.layout.has_front && !(guard.padding->flags & CL_MEM_READ_ONLY) &&
         guard.layout.band <= kUsualBand;
}

std::optional<uint32_t> ScanKernel::TakeStamp(const Layout& layout, std::span<uint8_t> front_band) {
  if (!layout.has_front || std::memcmp(front_band.data(), &kStampMark, sizeof kStampMark) != 0) return std::nullopt;
  const uint32_t launch = front_band[sizeof kStampMark] | uint32_t{front_band[sizeof kStampMark + 1]} << 8;
  std::copy_n(layout.Pattern(Side::kFront).begin(), kStampBytes, front_band.begin());
  return launch;
}

void ScanKernel::Prepare() {
  if (CallbackScope::Active() || tried_.exchange(true)) return;
  OnOwnStack([&] { Build(); });
}

void ScanKernel::Build() {
  const cl_icd_dispatch& cl = Driver();
  const std::span<const uint8_t> table = UsualPatterns();
  table_ = cl.clCreateBuffer(context_, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, table.size(),
                             const_cast<uint8_t*>(table.data()), nullptr);
  const char* source = kSource;
  cl_program program = table_ ? cl.clCreateProgramWithSource(context_, 1, &source, nullptr, nullptr) : nullptr;
  if (!program) return;
  if (cl.clBuildProgram(program, 0, nullptr, Cat("-w -DMARK=", kStampMark).c_str(), nullptr, nullptr) == CL_SUCCESS)
    kernel_ = cl.clCreateKernel(program, "clsan_scan", nullptr);
  cl.clReleaseProgram(program);
}

cl_int ScanKernel::Enqueue(cl_command_queue queue, std::span<const Item> items, cl_uint count, const cl_event* after,
                           cl_event* done) {
  std::array<cl_mem, kMostBands> parents{};
  std::array<std::array<cl_ulong, 4>, kMostBands> places{};
  std::array<cl_uint, kMostBands> launches{};
  for (size_t i = 0; i < items.size(); ++i) {
    const Layout& layout = items[i].guard->layout;
    const auto in_table = [&](Side side) {
      return static_cast<cl_ulong>(layout.Pattern(side).data() - UsualPatterns().data());
    };
    parents[i] = items[i].padding->Target();
    places[i] = {layout.band, layout.Start(Side::kBack), in_table(Side::kFront), in_table(Side::kBack)};
    launches[i] = items[i].launch;
  }
  // Nothing waits for its turn: a driver may run a callback inside the launch, and that may launch too.
  if (busy_.exchange(true)) return CL_OUT_OF_RESOURCES;
  cl_int error = CL_SUCCESS;
  cl_uint index = 0;
  const auto set = [&](const auto& value) {
    if (error == CL_SUCCESS) error = Driver().clSetKernelArg(kernel_, index++, sizeof value, &value);
  };
  for (cl_mem parent : parents) set(parent);
  set(places);
  set(launches);
  set(table_);
  if (error == CL_SUCCESS)
    error = Driver().clEnqueueNDRangeKernel(queue, kernel_, 1, nullptr, &kWorkItems, nullptr, count, after, done);
  busy_ = false;
  return error;
}

}  // namespace clsan::guards
