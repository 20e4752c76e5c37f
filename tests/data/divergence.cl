// As races.cl. A mark is on the barrier.

#define KERNEL(name) kernel void name(global int* a, global int* b, local int* shared, int bug)
#define G ((int)get_global_id(0))
#define L ((int)get_local_id(0))

KERNEL(early_return) {
  for (int i = 0; i < 2; ++i) {
    if (G >= 4 + 2 * bug && i == 1) return;
  }
  for (int turn = 0; turn < 2 + bug; ++turn) {
    shared[L] = G + turn;
    barrier(CLK_LOCAL_MEM_FENCE);  // barrier-divergence
    b[G] += shared[L ^ 1];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}

int Swap(local int* shared, int value) {
  shared[L] = value;
  barrier(CLK_LOCAL_MEM_FENCE);  // barrier-divergence
  value = shared[3 - L];
  barrier(CLK_LOCAL_MEM_FENCE);
  return value;
}

KERNEL(branch_round_a_call) {
  if (a[G] < 4 + bug) b[G] = Swap(shared, G);
  else b[G] = -1;
}

KERNEL(uneven_turns) {
  for (int i = G; i < 16 - bug; i += 8) {
    barrier(CLK_LOCAL_MEM_FENCE);  // barrier-divergence
    b[i] = 2 * i;
  }
}

KERNEL(late_break) {
  for (int turn = 0;; ++turn) {
    barrier(CLK_LOCAL_MEM_FENCE);  // barrier-divergence
    b[G] += turn;
    if (turn == 2 + bug * L) break;
  }
}

KERNEL(queue_of_jobs) {
  for (;;) {
    if (L == 0) shared[0] = a[get_group_id(0)]++;
    barrier(CLK_LOCAL_MEM_FENCE);
    int job = shared[0];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (job >= 4) break;
    b[G] += 1;
  }
}

// The group splits, but an inner test skips the barrier for all.
KERNEL(split_without_a_barrier) {
  if (L == 3) return;
  b[G] = 1;
  if (bug > 1) barrier(CLK_LOCAL_MEM_FENCE);
}

KERNEL(copies_that_differ) {
  event_t done = async_work_group_copy(shared, a, 4 - bug * L, 0);  // barrier-divergence
  wait_group_events(1, &done);
  b[G] = shared[L];
}
