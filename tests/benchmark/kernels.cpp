// kernels NAME SIDE: times one kernel on SIDE x SIDE elements. Prints a hash of its output, the seconds that a launch
// takes, and the launches timed. With no name, lists them.

#include <chrono>
#include <cstdio>
#include <random>
#include <string_view>

#include "scenarios/harness/app.h"

namespace clsan::test {
namespace {

// All take the same arguments, in work-groups of 16 x 16.
constexpr const char* kSource = R"(
#define KERNEL(name) kernel void name(global const float* a, global const float* b, global const uint* index, global float* out, int n)
#define X ((int)get_global_id(0))
#define Y ((int)get_global_id(1))
#define LX ((int)get_local_id(0))
#define LY ((int)get_local_id(1))
#define I (Y * n + X)

KERNEL(streaming) { out[I] = 3.0f * a[I] + b[I]; }

KERNEL(vectors) { if (I < n * n / 4) vstore4(vload4(I, a) * vload4(I, b), I, out); }

KERNEL(stencil) {
  if (X == 0 || Y == 0 || X == n - 1 || Y == n - 1) return;
  out[I] = 0.5f * a[I] + 0.125f * (a[I - 1] + a[I + 1] + a[I - n] + a[I + n]);
}

KERNEL(transpose) {
  local float tile[16][17];
  tile[LY][LX] = a[I];
  barrier(CLK_LOCAL_MEM_FENCE);
  out[(X - LX + LY) * n + Y - LY + LX] = tile[LX][LY];
}

KERNEL(reduction) {
  local float partial[256];
  int lane = LY * 16 + LX;
  partial[lane] = a[I] * b[I];
  for (int step = 128; step > 0; step /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < step) partial[lane] += partial[lane + step];
  }
  if (lane == 0) out[get_group_id(1) * get_num_groups(0) + get_group_id(0)] = partial[0];
}

KERNEL(histogram) {
  local uint bins[256];
  int lane = LY * 16 + LX;
  bins[lane] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_inc(&bins[index[I] % 256]);
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_max((global uint*)out + lane, bins[lane]);
}

KERNEL(sparse) {
  int rows = n * n / 8;
  if (I >= rows) return;
  float sum = 0;
  for (int k = I; k < n * n; k += rows) sum += a[k] * b[index[k]];
  out[I] = sum;
}

// These two multiply a matrix of n x 256 by one of 256 x n.
KERNEL(matmul) {
  float sum = 0;
  for (int k = 0, depth = min(n, 256); k < depth; ++k) sum += a[Y * n + k] * b[k * n + X];
  out[I] = sum;
}

KERNEL(tiled_matmul) {
  local float left[16][16], right[16][16];
  float sum = 0;
  for (int tile = 0; tile < min(n, 256); tile += 16) {
    left[LY][LX] = a[Y * n + tile + LX];
    right[LY][LX] = b[(tile + LY) * n + X];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < 16; ++k) sum += left[LY][k] * right[k][LX];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  out[I] = sum;
}

float pull(global const float4* bodies, int other, float here) {
  float4 body = bodies[other];
  float distance = body.x - here;
  return body.w * distance * rsqrt(distance * distance + 0.01f);
}

KERNEL(n_body) {
  float force = 0;
  for (int other = 0; other < 64; ++other) force += pull((global const float4*)b, other, a[I]);
  out[I] = force;
}
)";

constexpr const char* kNames[] = {"streaming", "vectors", "stencil", "transpose",    "reduction",
                                  "histogram", "sparse",  "matmul",  "tiled_matmul", "n_body"};

void Time(const char* name, size_t side) {
  const App app;
  std::minstd_rand random(1);
  std::vector<float> values(side * side);
  std::vector<cl_uint> indices(side * side);
  for (float& value : values) value = static_cast<float>(random() % 1000) / 999;
  for (cl_uint& index : indices) index = static_cast<cl_uint>(random() % indices.size());
  const size_t bytes = side * side * sizeof(float);
  const Owned a = app.Buffer(bytes, CL_MEM_COPY_HOST_PTR, values.data());
  const Owned b = app.Buffer(bytes, CL_MEM_COPY_HOST_PTR, values.data());
  const Owned index = app.Buffer(bytes, CL_MEM_COPY_HOST_PTR, indices.data());
  const Owned out = app.Filled(bytes, 0);
  const Owned kernel = app.Kernel(name, kSource);
  App::SetArguments(kernel, a, b, index, out, static_cast<int>(side));

  const auto time = [&](int launches) {
    const size_t global[] = {side, side};
    const size_t local[] = {16, 16};
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < launches; ++i)
      Check(clEnqueueNDRangeKernel(app.queue, kernel, 2, nullptr, global, local, 0, nullptr, nullptr));
    app.Finish();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  time(1);  // Drivers compile at the first launch.
  int launches = 1;
  double seconds = time(launches);
  while (seconds < 0.05) seconds = time(launches *= 2);
  const std::vector<unsigned char> result = app.Read(out, bytes);
  std::printf("%zx %.9f %d\n", std::hash<std::string_view>()({reinterpret_cast<const char*>(result.data()), bytes}),
              seconds / launches, launches);
}

}  // namespace
}  // namespace clsan::test

int main(int argc, char** argv) {
  if (argc == 3) {
    clsan::test::Time(argv[1], std::stoul(argv[2]));
    return 0;
  }
  for (const char* name : clsan::test::kNames) std::puts(name);
}
