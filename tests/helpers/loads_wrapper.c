/* loads_wrapper LIBRARY local|global: runs a build of lazy_wrapper.c. */

#include <dlfcn.h>

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  void* library = dlopen(argv[1], RTLD_NOW | (argv[2][0] == 'g' ? RTLD_GLOBAL : RTLD_LOCAL));
  return ((int (*)(void))dlsym(library, "leak_a_context"))();
}
