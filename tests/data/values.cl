// As races.cl. A mark is on the load or the declaration of what is undefined, or on the store of a NaN.

#define KERNEL(name) kernel void name(global int* a, global int* b, local int* shared, int bug)
#define G ((int)get_global_id(0))
#define L ((int)get_local_id(0))

typedef struct {
  char tag;
  int3 place;
} Point;

int Twice(int value) { return 2 * value; }

KERNEL(undefined_values) {
  local int* mine = shared + 4 * L;
  local char* bytes = (local char*)(mine + 1);
  if (!bug) mine[0] = bytes[2] = 1;
  bytes[0] = bytes[1] = bytes[3] = 0;
  b[G] = Twice(mine[0]);  // uninitialized-read
  if (mine[1] > 5) b[G] += 1;  // uninitialized-read
  b[G] += (mine[1] & 0xFFFF) + (mine[1] >> 24) + 0 * mine[2] + (L > 9 ? mine[2] : 1) + (mine[2] > 0 && L > 9);

  int4 lanes;  // uninitialized-read
  lanes.wx = 1;
  if (!bug) lanes.y = 2;
  b[8 + G] = lanes.x + lanes.lo.y;

  local int counts[4];
  if (!bug) counts[L] = 0;
  a[G] = 1 + atomic_inc(counts + L);  // uninitialized-read
}

KERNEL(junk_that_is_not_used) {
  local Point points[4];
  points[L].tag = 2;
  points[L].place.xy = 3;
  points[L].place.z = 4;
  shared[L] = shared[L + 4] * shared[L + 8] + 1;
  barrier(CLK_LOCAL_MEM_FENCE);
  Point copy = points[3 - L];
  copy.place *= copy.tag;
  int word = (shared[L] & ~255) | 7;
  int edge = shared[L + 4];
  if (edge < 0) edge = 0;
  if ((edge > 3) | (L < 4)) b[G] = copy.place.x + copy.place.z + (char)word + (uint)word % 256;
}

KERNEL(junk_that_reaches_the_host) {
  if (!bug || L != 2) shared[L] = G;
  b[G] = shared[L];  // uninitialized-read
}

KERNEL(nans) {
  global float* floats = (global float*)b;
  float zero = G == 5 && bug ? 0 : 1;
  vstore2((float2)(1, zero / zero), G, floats);  // not-a-number
  ((global float*)a)[G] = G == 2 ? NAN : 1 / (zero - 1);
}

KERNEL(nan_passed_through_local_memory) {
  local float* tile = (local float*)shared;
  tile[L] = L == 0 ? as_float(a[0] - 1) : 1;
  barrier(CLK_LOCAL_MEM_FENCE);
  b[G] = 0;
  ((global float*)b)[8 + G] = tile[3 - L];
}

KERNEL(three_lanes) {
  global float3* points = (global float3*)a;
  if (G < 4) points[G] = (points[G] + (float3)(1, 2, 3)) * (float)b[G];
}
