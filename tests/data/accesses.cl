// For run_kernels. With `over` at 0 every access is right. At 1, each marked line makes a bad one, and no other does.
#define KERNEL(name) kernel void name(global int* a, global int* b, local int* shared, int over)
#define ALONE if (get_global_id(0) != 0) return
#define AT(p, i) (*((p) + (i)))
#define PASSES 2
#define QUOTED(x) #x
#define QUOTE(x) QUOTED(x)

typedef struct { int id; int parts[3]; } Record;
typedef struct __attribute__((packed)) { char tag; int value; } Packed;
typedef struct { global int* data; local int* scratch; } View;
typedef union { int whole; struct { short low, high; }; } Halves;
typedef enum { kOff, kOn } Switch;
typedef int2 __attribute__((aligned(4))) LooseInt2;
constant int kTable[2][2] = {{1, 2}, {3, 4}};

KERNEL(plain) {
  ALONE;
  b[0] = a[15 + over];                       // read 64
  a[-over] = 7;                              // write -4
  b[1] = (15 + over)[a];                     // read 64
  b[2] = AT(a, 15 + over);                   // read 64
  a[15 + over] += 2;                         // write 64
  b[3] = a[15 + over]++;                     // write 64
  b[4] = a[over << 28];                      // read 1073741824
  b[5] = ((global char*)a)[63 + over];       // read 64
  b[6] = as_int(as_float(a[15 + over]));     // read 64
  b[a[15] - 3] = b[7] = a[(uint)-over];      // read 17179869180
}

KERNEL(members) {
  ALONE;
  global Record* records = (global Record*)a;
  b[0] = records[3].parts[2 + over];                   // read 64
  Record copy = records[3 + over];                     // read 64
  (records + 3 + over)->id = copy.parts[1];            // write 64
  records[-over] = copy;                               // write -16
  b[1] = ((global Packed*)a)[11 + over].value;         // read 61
  b[2] = ((global Halves*)a)[15 + over].high;          // read 66
  b[3] = ((global Switch*)a)[15 + over] == kOn;        // read 64
  ((global int4*)b)[3 + over].yz = (int2)(8, 9);       // write 68
  b[4] = ((global int4*)(a + 4 * over))[3].hi.x;       // read 72
  b[5] = (*(global LooseInt2*)(a + 13 + 2 * over)).y;  // read 64
  struct { int parts[2], next; } pair = {{1, 2}, 3};
  b[6] = pair.parts[1 + over];                         // read 8
}

int Sum(global const int* from, global const int* to) {
  int sum = 0;
  while (from != to) sum += *from++;  // read 64
  return sum;
}
global int* Choose(global int* x, global int* y, int first) { return first ? x : y; }
void Put(int* place, int at, int value) { place[at] = value; }  // write 8
int Seven(void);
int Seven() { return 7; }
int Fetch(const View* view, int at) { return view->data[at]; }       // read 64
void Stash(const View* view, int at) { view->scratch[at] = Seven(); }  // write 64

KERNEL(pointers) {
  ALONE;
  b[0] = Sum(a, a + 16 + over);
  b[1] = Choose(a, b, !over)[15 + over];  // read 64
  global int *p = a, *q = b;
  for (int i = 0; i < PASSES + over; ++i) {
    global int* swapped = p;
    p = q;
    q = swapped;
  }
  // With the wrong buffer's bounds, this would pass.
  b[2] = p[over * (q - p)];  // read ?
  int pair[2];
  Put(pair, 1 + over, 5);
  global int* nothing = over ? 0 : a;
  b[3] = *nothing;  // read 0
  const View view = {a, shared};
  b[4] = Fetch(&view, 15 + over);
  Stash(&view, 15 + over);
  b[5] = *(global int*)((size_t)a + 60 + 4 * over);  // read 64
}

KERNEL(arrays) {
  local int tile[2][4];
  int id = get_local_id(0);
  int mine[4] = {1, 2, 3, a[id]};
  tile[1][id + over] = mine[id + over] * 0 + id;  // write 32, read 16
  shared[12 + id + over] = id;                    // write 64
  barrier(CLK_LOCAL_MEM_FENCE);
  b[id] = tile[1][3] + kTable[1][1 + over];  // read 16
  local int* row = tile[1];
  b[4 + id] = row[3 + over];                 // read 32
  b[8 + id] = "abc"[id + over];              // read 4
}

KERNEL(loops) {
  ALONE;
  int sum = 0;
  for (int i = 0; i < 16 + 9 * over; ++i) sum += a[i];  // read 64
#pragma unroll
  for (int i = 0; i < 2; ++i)
    do sum += a[15 + over];  // read 64
    while (0);
  for (int i = 15; i < 16 + over; ++i) {
    if (a[i] == 0) break;  // read 64
  }
  for (int i = 15; i < 16 + over; ++i) {
    b[0] = sum + ({ a[i]; });  // read 64
    if (i == 15 + over) return;
  }
}

KERNEL(builtins) {
  ALONE;
  b[0] = vload4(3, a + over).x;                                   // read 52
  vstore3((int3)(1), 4, b + 1 + over);                            // write 56
  b[1] = vload_half(31 + over, (global half*)a) > 0;              // read 64
  vstorea_half3_rte((float3)(1), 7 + over, (global half*)a);      // write 64
  b[2] = atomic_add(a + 15 + over, 3);                            // write 64
  b[3] = atomic_cmpxchg(&a[-over], 0, 9);                         // write -4
  b[4] = 10 * frexp(8.0f, b + 15 + over);                         // write 64
}

KERNEL(copies) {
  event_t done = async_work_group_copy(shared, a + 8, 8 + over, 0);  // read 64
  wait_group_events(1, &done);
  done = async_work_group_strided_copy(b + over, shared, 4, 5, 0);  // write 64
  wait_group_events(1, &done);
}

int Arrive(local int* count) {
  barrier(CLK_LOCAL_MEM_FENCE);
  return *count;
}

// Only one work-item's access is bad, and all must reach the barrier in it.
KERNEL(barriers) {
  *shared = 5;
  b[12 + get_local_id(0) + over] += Arrive(shared);  // write 64
}

KERNEL(harmless) {
  ALONE;
  b[0] = 100 + a[1 + 15 * over];  // read 64
  b[1] = (a[16 * over] = 42);     // write 64
  b[2] = (a[16 * over] += 5);     // write 64
}

int Next(int* count) { return (*count)++; }
Record Made(int* count) { return (Record){Next(count)}; }

// These are right, and must give what they give without clsan.
KERNEL(order) {
#pragma OPENCL FP_CONTRACT ON
  ALONE;
  int count = 0;
  ((global Record*)a)[Next(&count)] = Made(&count);
  b[Next(&count)] = Next(&count);
  global float* f = (global float*)b + 8;
  float min = 1.0f + 0x1p-12f * b[1];
  f[0] = f[1] = -1.0f - 0x1p-11f;
  count = 0;
#ifndef AS_SPIRV  // That has two operations for each, which Intel's driver fuses or not by the code round them.
  f[count++] += (float)(min * min);
  f[count++] -= -(min * min);
#endif
  b[12] = FLT_DIG + sizeof(QUOTE(CHAR_BIT)) + __OPENCL_VERSION__;
}

KERNEL(forms) {
  ALONE;
  global int* one_based = a - 1;
  global int* end = &a[16];
  b[0] = one_based[1] + end[-1] + sizeof(a[1000]) + sizeof(a[1000] + 1) + (int)(&a[1000] - a);
  View view = {a - 1, shared};
  b[1] = view.data[16];
  int i = 2;
  b[i++] += 4;
  b[i++] = i > 100 && a[1000];
  global int* p = b + 4;
  *p++ = 40;
  *p++ = i;
  prefetch(a, 1000);
  struct { int x; } unnamed[2] = {{1}, {2}};
  b[6] = unnamed[over].x;
  switch (a[1]) {
    case sizeof(a[0]): break;
    default: b[7] = ((global uchar*)a)[4] - 2;
  }
#pragma unroll PASSES
  for (int k = 0; k < PASSES; ++k) b[8 + k] = __LINE__;
  global float* f = (global float*)b + 10;
  f[0] = -1.0f - 0x1p-11f;
  f[1] = 1.0f + 0x1p-12f * a[1];
  f[2] = f[0];
  f[0] += f[1] * f[1];
  f[2] += f[1] * (Seven() > 0 ? f[1] : 0);
#ifndef M_PI_F
#define M_PI_F 3
#endif
#if defined(cl_khr_byte_addressable_store) && __OPENCL_VERSION__ >= 120 && CHAR_BIT == 8
  b[13] = 100 * M_PI_F;
#endif
}
