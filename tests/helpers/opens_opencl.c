/* Reaches OpenCL only through dlopen, and leaks a context each time that it opens it. Also built with AddressSanitizer.
 * Arguments: how many times to open it; and "exit-in-handler", "leak-heap", "short-array" or "careless". */

#define _GNU_SOURCE
#include <CL/cl.h>
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "clsan/clsan.h"

#define CALL(function) ((__typeof__(&function))dlsym(library, #function))

/* The second buffer's error path forgets the first. */
static int use_two_buffers(void* library, cl_context context) {
  cl_mem first = CALL(clCreateBuffer)(context, 0, 111, NULL, NULL);
  if (!first) return 1;
  cl_mem second = CALL(clCreateBuffer)(context, 0, 222, NULL, NULL);
  if (!second) return 1;
  CALL(clReleaseMemObject)(second);
  return CALL(clReleaseMemObject)(first);
}

int main(int argc, char** argv) {
  const char* twist = argc > 2 ? argv[2] : "";
  const void* probe = dlsym(RTLD_DEFAULT, "clFinish");
  free(realloc(malloc(1), 2)); /* The first calls of these must leave the error alone. */
  printf("probe: %s\n", probe || !dlerror() ? "found" : "absent");
  printf("next: %s\n", dlsym(RTLD_NEXT, "dlsym") == (void*)dlsym ? "relative to the caller" : "relative to another");
  for (int round = 0; round < atoi(argv[1]); ++round) {
    void* library = dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_LOCAL);
    cl_platform_id platform = NULL;
    cl_device_id device = NULL;
    CALL(clGetPlatformIDs)(1, &platform, NULL);
    CALL(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    cl_context context = CALL(clCreateContext)(NULL, 1, &device, NULL, NULL, NULL);
    if (!context) return 1;
    if (strcmp(twist, "short-array") == 0) {
      cl_command_queue queue = CALL(clCreateCommandQueue)(context, device, 0, NULL);
      cl_mem buffer = CALL(clCreateBuffer)(context, 0, 64, NULL, NULL);
      char* array = calloc(60, 1);
      for (size_t size = 60; size < 62; ++size)
        printf("%d\n", CALL(clEnqueueWriteBuffer)(queue, buffer, CL_TRUE, 0, size, array, 0, NULL, NULL));
      fflush(stdout);
    }
    if (strcmp(twist, "tidy") == 0) {
      cl_event event = CALL(clCreateUserEvent)(context, NULL);
      CALL(clSetUserEventStatus)(event, CL_COMPLETE);
      CALL(clReleaseEvent)(event);
      use_two_buffers(library, context);
      CALL(clReleaseContext)(context);
    }
    if (strcmp(twist, "careless") == 0) {
      const int failed = use_two_buffers(library, context);
      CALL(clReleaseContext)(context);
      return failed;
    }
    dlclose(library);
  }
  printf("active: %d\n", clsan_is_active());
  if (strcmp(twist, "leak-heap") == 0) {
    for (int i = 0; i < 10; ++i) puts(strdup("lost"));
  }
  if (strcmp(twist, "exit-in-handler") == 0) {
    signal(SIGTERM, _exit);
    raise(SIGTERM);
  }
  return 0;
}
