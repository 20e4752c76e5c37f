/* A library that makes OpenCL optional: it has the API's own names, and looks each up in the loader. With VARIABLES,
 * the names are those of function pointers. */

#include <dlfcn.h>
#include <stddef.h>

static void* find(const char* name) { return dlsym(dlopen("libOpenCL.so.1", RTLD_LAZY | RTLD_LOCAL), name); }

#pragma GCC visibility push(default)

#ifdef VARIABLES
int (*clGetPlatformIDs)(unsigned, void**, unsigned*);
void* (*clCreateContextFromType)(const void*, unsigned long, void*, void*, int*);
#else
int clGetPlatformIDs(unsigned room, void** platforms, unsigned* count) {
  return ((__typeof__(&clGetPlatformIDs))find(__func__))(room, platforms, count);
}

void* clCreateContextFromType(const void* properties, unsigned long type, void* notify, void* data, int* error) {
  return ((__typeof__(&clCreateContextFromType))find(__func__))(properties, type, notify, data, error);
}
#endif

int leak_a_context(void) {
#ifdef VARIABLES
  clGetPlatformIDs = find("clGetPlatformIDs");
  clCreateContextFromType = find("clCreateContextFromType");
#endif
  void* properties[] = {(void*)0x1084 /* CL_CONTEXT_PLATFORM */, NULL, NULL};
  clGetPlatformIDs(1, &properties[1], NULL);
  return clCreateContextFromType(properties, 0xFFFFFFFF /* CL_DEVICE_TYPE_ALL */, NULL, NULL, NULL) == NULL;
}
