// Stores by some work-items only, behind a barrier that a whole work-group may skip. The marks are as in accesses.cl.

int Sum(local int* shared, int value) {
  int id = get_local_id(0);
  shared[id] = value;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int half_size = get_local_size(0) / 2; half_size > 0; half_size /= 2) {
    if (id < half_size) shared[id] += shared[id + half_size];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  return shared[0];
}

kernel void inside_an_if(global int* a, global int* b, local int* shared, int over) {
  if (get_group_id(0) < 5 + over) {
    int sum = Sum(shared, a[get_local_id(0)]);
    if (get_local_id(0) == 0) {
      if (sum > 0) {
        b[0] = sum;
        b[15 + over] = 2 * sum;  // write 64
      } else {
        b[0] = -1;
        b[15 + over] = -1;
      }
    }
  }
}

kernel void after_an_early_return(global int* a, global int* b, local int* shared, int over) {
  if (get_group_id(0) >= 5 + over) return;
  int sum = Sum(shared, a[get_local_id(0)]);
  if (get_local_id(0) == 1) {
    b[1] = sum;
    b[15 + over] = sum;  // write 64
  }
}

kernel void without_braces(global int* a, global int* b, local int* shared, int over) {
  if (get_group_id(0) < 5 + over)
    b[12 + over + get_local_id(0)] = Sum(shared, a[get_local_id(0)]);  // write 64
  else
    return;
}

int SumOrNothing(global int* a, local int* shared, int over) {
  if (get_group_id(0) >= 5 + over) return 0;
  return Sum(shared, 1) + a[12 + over + get_local_id(0)];  // read 64
}

kernel void returned_from_a_helper(global int* a, global int* b, local int* shared, int over) {
  b[get_local_id(0)] = SumOrNothing(a, shared, over);
}
