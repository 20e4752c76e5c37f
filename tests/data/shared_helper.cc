// A suite whose tests share a helper. With NEW_FAULTS two faulty tests are mended, and two others are added.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

static cl_context context;
static cl_command_queue queue;
static cl_kernel kernel;

static void Fill(size_t size, size_t count, bool release) {
  const size_t one = 1;
  cl_mem buffer = clCreateBuffer(context, 0, size, nullptr, nullptr);
  clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
  clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &count, &one, 0, nullptr, nullptr);
  clFinish(queue);
  if (release) clReleaseMemObject(buffer);
}

struct Test {
  virtual void TestBody() = 0;
};

#define TEST(name, ...)                                \
  struct name : Test {                                 \
    void TestBody() override { Fill(__VA_ARGS__); }    \
  } test_##name;

#ifdef OLD_FAULTS
TEST(Blur, 100, 101, true)
TEST(Scale, 200, 200, false)
#else
TEST(Crop, 100, 101, true)
TEST(Tile, 100'000'000, 200, false)
#endif
TEST(Keep, 300, 300, false)

int main() {
  const char* source = "kernel void fill(global char* out) { out[get_global_id(0)] = 0; }";
  cl_device_id device;
  context = clCreateContextFromType(nullptr, CL_DEVICE_TYPE_DEFAULT, nullptr, nullptr, nullptr);
  clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof device, &device, nullptr);
  queue = clCreateCommandQueue(context, device, 0, nullptr);
  cl_program program = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
  clBuildProgram(program, 0, nullptr, "", nullptr, nullptr);
  kernel = clCreateKernel(program, "fill", nullptr);
#ifdef OLD_FAULTS
  Test* tests[] = {&test_Blur, &test_Scale, &test_Keep};
#else
  Test* tests[] = {&test_Crop, &test_Tile, &test_Keep};
#endif
  for (Test* test : tests) test->TestBody();
  clReleaseKernel(kernel);
  clReleaseProgram(program);
  clReleaseCommandQueue(queue);
  clReleaseContext(context);
}
