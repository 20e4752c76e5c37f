// As accesses.cl, for OpenCL C 2.0 and 3.0.
#define KERNEL(name) kernel void name(global int* a, global int* b, local int* shared, int over)
#define ALONE if (get_global_id(0) != 0) return

global int history[4];

int FromGlobal(const int* any, int at) { return any[at]; }   // read 64
int FromLocal(const int* any, int at) { return any[at]; }    // read 64
int FromPrivate(const int* any, int at) { return any[at]; }  // read 8

KERNEL(spaces) {
  ALONE;
  int pair[2] = {1, 2};
  shared[15] = 3;
  b[0] = FromGlobal(a, 15 + over) + FromLocal(shared, 15 + over) + FromPrivate(pair, 1 + over);
  int* any = a[1] ? (int*)shared : (int*)pair;
  b[1] = ((local int*)any)[15 + over];  // read 64
  struct { int* pointer; } kept = {pair};
  b[2] = kept.pointer[1] + to_global((int*)a)[1];
  history[3 + over] = 4;  // write 16
  b[3] = history[3];
}

KERNEL(atomics) {
  ALONE;
  global atomic_int* counter = (global atomic_int*)a + 15 + over;
  b[0] = atomic_load_explicit(counter, memory_order_relaxed, memory_scope_work_group);  // read 64
  atomic_store_explicit(counter, 2, memory_order_relaxed, memory_scope_work_group);     // write 64
  int expected = 2;
  while (!atomic_compare_exchange_strong_explicit(counter, &expected, 3, memory_order_relaxed,  // write 64
                                                  memory_order_relaxed, memory_scope_work_group)) {}
}

KERNEL(inner) { a[15 + over] = 1; }  // write 64, write 64
KERNEL(outer) { inner(b, a, shared, over); }
