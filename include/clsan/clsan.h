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
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

/* NOLINTBEGIN(readability-identifier-naming) */

typedef uint64_t clsan_checkpoint_t;

/* Flags of a span. */
enum {
  CLSAN_SPAN_IS_TEST = 1,         /* It gets a case in the JUnit report. */
  CLSAN_SPAN_RELEASES_MEMORY = 2, /* Memory that it makes and has not released by its end is a leak. */
  CLSAN_SPAN_RELEASES_ALL = 4     /* So are events, and other objects that are plainly not kept for later spans. */
};

/* These tables are not for direct use. New functions get a new one, which an older library then lacks. */
struct clsan_client_table {
  void (*set_name)(const void* object, const char* name);
  void (*ignore)(const void* object);
  uint64_t (*check_guards)(void);
  clsan_checkpoint_t (*checkpoint)(void);
  uint64_t (*leaks_since)(clsan_checkpoint_t checkpoint);
};

struct clsan_span_table {
  void (*begin)(const char* label, unsigned flags);
  uint64_t (*end)(void);
  const char* (*report)(void);
  uint64_t (*memory_left)(void);
};

/* Looked up at each call: as a layer, clsan is not loaded until the program's first OpenCL call. */
static inline void* clsan_find_symbol(const char* name) {
  void* library = dlopen("libclsan.so", RTLD_LAZY | RTLD_NOLOAD);
  void* address = library ? dlsym(library, name) : library;
  if (library) dlclose(library);
  return address;
}

static inline const struct clsan_client_table* clsan_find_client_table(void) {
  const struct clsan_client_table* table;
  void* address = clsan_find_symbol("clsan_client_v1");
  memcpy(&table, &address, sizeof address);
  return table;
}

static inline const struct clsan_span_table* clsan_find_span_table(void) {
  const struct clsan_span_table* table;
  void* address = clsan_find_symbol("clsan_client_spans_v1");
  memcpy(&table, &address, sizeof address);
  return table;
}

/* A span may begin before the first OpenCL call, which would load the same file. */
static inline void clsan_load_layer(void) {
  const char* layers = getenv("OPENCL_LAYERS");
  char path[4096];
  while (layers && *layers && !getauxval(AT_SECURE)) {
    const size_t length = strcspn(layers, ":");
    if (length < sizeof path) {
      memcpy(path, layers, length);
      path[length] = '\0';
      if (strstr(path, "libclsan.so") && dlopen(path, RTLD_LAZY)) return;
    }
    layers += length + (layers[length] ? 1 : 0);
  }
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

/* Until the matching clsan_end_span, the findings and the new objects of all threads get this label. Spans nest, and
 * only the innermost counts. Both calls wait for the queues and finish the checks, so do not make them in an OpenCL
 * callback. */
static inline void clsan_begin_span(const char* label, unsigned flags) {
  const struct clsan_span_table* table;
  if (!clsan_find_span_table()) clsan_load_layer();
  table = clsan_find_span_table();
  if (table) table->begin(label, flags);
}

/* Returns the number of its errors that are not suppressed. */
static inline uint64_t clsan_end_span(void) {
  const struct clsan_span_table* table = clsan_find_span_table();
  return table ? table->end() : 0;
}

/* The findings of the span that has ended last, as text. It is never null, and lasts until the next one ends. */
static inline const char* clsan_span_report(void) {
  const struct clsan_span_table* table = clsan_find_span_table();
  return table ? table->report() : "";
}

/* How many memory objects, allocations and mappings the innermost span has made and the program still owns. It tells
 * whether collecting garbage before the span's end is worth the time. */
static inline uint64_t clsan_span_memory_left(void) {
  const struct clsan_span_table* table = clsan_find_span_table();
  return table ? table->memory_left() : 0;
}

/* NOLINTEND(readability-identifier-naming) */

#endif /* CLSAN_CLSAN_H */
