// As divergence.cl, with a branch that needs a vote inside a loop.


#define KERNEL(name) kernel void name(global int* a, global int* b, local int* shared, int bug)
#define G ((int)get_global_id(0))
#define L ((int)get_local_id(0))

KERNEL(skipped_turn) {
  int turn = 0;
  while (++turn < 3) {
    if (turn == 1 && L < 4 - bug) continue;
    barrier(CLK_LOCAL_MEM_FENCE);  // barrier-divergence
    b[G] += turn;
  }
}
