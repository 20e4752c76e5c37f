/* Lets a program talk to clsan. For C and C++. There is nothing to link (before glibc 2.34, add -ldl), and without
 * clsan every function does nothing and returns 0.
 *
 *   clsan_checkpoint_t before = clsan_checkpoint();
 *   run_filter();
 *   assert(clsan_check_guards() == 0 && clsan_leaks_since(before) == 0);
 */
#ifndef CLSAN_CLSAN_H
#define CLSAN_CLSAN_H

#include <dlfcn.h>
#include <stdint.h>
#include <string.h>

/* NOLINTBEGIN(readability-identifier-naming) */

typedef uint64_t clsan_checkpoint_t;

/* Not for direct use. Members are only ever added at the end. */
struct clsan_client_table {
  void (*set_name)(const void* object, const char* name);
  void (*ignore)(const void* object);
  uint64_t (*check_guards)(void);
  clsan_checkpoint_t (*checkpoint)(void);
  uint64_t (*leaks_since)(clsan_checkpoint_t checkpoint);
};

/* Looked up at each call: as a layer, clsan is not loaded until the program's first OpenCL call. */
static inline const struct clsan_client_table* clsan_find_client_table(void) {
  const struct clsan_client_table* table;
  void* library = dlopen("libclsan.so", RTLD_LAZY | RTLD_NOLOAD);
  void* address = library ? dlsym(library, "clsan_client_v1") : library;
  if (library) dlclose(library);
  memcpy(&table, &address, sizeof address);
  return table;
}

static inline int clsan_is_active(void) { return clsan_find_client_table() ? 1 : 0; }

/* Gives an object the name by which reports call it. `object` is any OpenCL handle, or an SVM or USM pointer. */
static inline void clsan_set_name(const void* object, const char* name) {
  const struct clsan_client_table* table = clsan_find_client_table();
  if (table) table->set_name(object, name);
}

/* The object is kept on purpose, and is never reported as a leak or as growth. */
static inline void clsan_ignore(const void* object) {
  const struct clsan_client_table* table = clsan_find_client_table();
  if (table) table->ignore(object);
}

/* Finishes every queue that no user event holds up, and checks the guard bands. Returns the number of stray writes that
 * have been found, and not suppressed, since it was last called. Do not call it from an OpenCL callback. */
static inline uint64_t clsan_check_guards(void) {
  const struct clsan_client_table* table = clsan_find_client_table();
  return table ? table->check_guards() : 0;
}

static inline clsan_checkpoint_t clsan_checkpoint(void) {
  const struct clsan_client_table* table = clsan_find_client_table();
  return table ? table->checkpoint() : 0;
}

/* Prints the objects that any thread has made since the checkpoint and that the program still owns, and returns their
 * number. They do not change the exit status unless they are still there at exit. */
static inline uint64_t clsan_leaks_since(clsan_checkpoint_t checkpoint) {
  const struct clsan_client_table* table = clsan_find_client_table();
  return table ? table->leaks_since(checkpoint) : 0;
}

/* NOLINTEND(readability-identifier-naming) */

#endif /* CLSAN_CLSAN_H */
