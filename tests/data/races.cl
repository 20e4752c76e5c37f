// Each kernel is correct unless `bug` is set. Two groups of four run it. A mark is on the line that its finding starts with.

#define KERNEL(name) kernel void name(global int* a, global int* b, local int* shared, int bug)
#define G ((int)get_global_id(0))
#define L ((int)get_local_id(0))

KERNEL(in_local_memory) {
  local int carry;
  local struct { char tag; int4 lanes; } record;
  if (L == 0) carry = 1;
  shared[L] = G;  // data-race
  if (!bug) barrier(CLK_LOCAL_MEM_FENCE);
  b[G] = shared[3 - L];
  barrier(CLK_LOCAL_MEM_FENCE);

  // The one that stores has read it too.
  b[G] += carry;
  if (!bug) barrier(CLK_LOCAL_MEM_FENCE);
  if (L == 3) carry = 2;  // data-race

  if (L == 0) record.lanes.xz = (int2)(1, 2);  // data-race
  if (L == 1) record.lanes.wy = (int2)(3, 4);
  if (L == 2) record.tag = 5;
  if (L == 3 && bug) record.lanes.hi.x = 6;
  ((local char*)shared)[32 + L] = L;
}

KERNEL(in_global_memory) {
  a[G] = 7 * G;  // data-race
#ifdef AS_SPIRV  // The translator takes only constant flags.
  barrier(CLK_LOCAL_MEM_FENCE);
  if (!bug) barrier(CLK_GLOBAL_MEM_FENCE);
#else
  barrier(bug ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE);
#endif
  b[G] = a[G ^ 1];
  b[8] = bug ? G : 1;  // data-race
  vstore2((int2)(L, L + 1), 0, b + 9 + L);

  // A barrier does not order two groups.
  if (L == 0) a[bug ? 8 : 8 + G] = 3;  // data-race
  barrier(CLK_GLOBAL_MEM_FENCE);
  atomic_inc(a + (bug ? 8 : 8 + G - L));
}

KERNEL(through_a_stored_pointer) {
  struct { global int* to; } holders[2] = {{a}, {b}};
  holders[1 - bug].to[G / (1 + bug)] += 1;  // data-race
}

KERNEL(with_a_copy) {
  event_t done = async_work_group_copy(shared, a, 4, 0);  // data-race
  barrier(CLK_LOCAL_MEM_FENCE);
  if (bug) b[G] = shared[L] > 99;
  wait_group_events(1, &done);
  b[G] = shared[3 - L];
}

KERNEL(ordered_by_a_counter) {
  local int is_last;
  if (L == 0) {
    a[get_group_id(0)] = 5;
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    is_last = atomic_inc(a + 15) == 16;
  }
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  if (is_last && L == 1) b[0] = ((volatile global int*)a)[0] + ((volatile global int*)a)[1];
  for (int seen = b[1]; atomic_cmpxchg(b + 1, seen, seen + 2) != seen;) seen = b[1];
}
