// Squares 1000 numbers. It prints the right answer and every call succeeds, yet it has two bugs.

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

enum { kCount = 1000, kGroupSize = 64 };

static const char* source =
    "kernel void square(global float* out) {\n"
    "  size_t i = get_global_id(0);\n"
    "  out[i] = (float)i * i;\n"
    "}\n";

static void check(cl_int error, const char* step) {
  if (error == CL_SUCCESS) return;
  fprintf(stderr, "cannot %s: OpenCL error %d\n", step, error);
  exit(1);
}

static void compute_squares(cl_context context, cl_command_queue queue, cl_kernel kernel, float* squares) {
  const size_t bytes = kCount * sizeof(float);
  cl_int error;
  cl_mem out = clCreateBuffer(context, CL_MEM_WRITE_ONLY, bytes, NULL, &error);
  check(error, "create the buffer");
  check(clSetKernelArg(kernel, 0, sizeof out, &out), "set the argument");

  // Bug 1: the grid is rounded up to 1024 work-items, and the kernel does not stop at 1000.
  const size_t local = kGroupSize;
  const size_t global = (kCount + local - 1) / local * local;
  check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, 0, NULL, NULL), "launch");
  check(clEnqueueReadBuffer(queue, out, CL_TRUE, 0, bytes, squares, 0, NULL, NULL), "read the result");

  // Bug 2: clReleaseMemObject(out) is missing.
}

int main(void) {
  cl_platform_id platform;
  cl_device_id device;
  cl_int error;
  check(clGetPlatformIDs(1, &platform, NULL), "find a platform");
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "find a device");
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &error);
  check(error, "create the context");
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, &error);
  check(error, "create the queue");
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &error);
  check(error, "create the program");
  check(clBuildProgram(program, 1, &device, "", NULL, NULL), "build the program");
  cl_kernel kernel = clCreateKernel(program, "square", &error);
  check(error, "create the kernel");

  float squares[kCount];
  compute_squares(context, queue, kernel, squares);
  printf("999 squared is %.0f\n", squares[999]);

  clReleaseKernel(kernel);
  clReleaseProgram(program);
  clReleaseCommandQueue(queue);
  clReleaseContext(context);
  return 0;
}
