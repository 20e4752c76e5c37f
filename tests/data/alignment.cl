// For run_kernels, as accesses.cl is. Each bad access is inside its object, and off its type's alignment.
#define KERNEL(name) kernel void name(global int* a, global int* b, local int* shared, int over)
#define ALONE if (get_global_id(0) != 0) return

typedef struct __attribute__((packed)) { char tag; int4 value; } Packed;
typedef struct { int id; long weight; } Record;
typedef int4 __attribute__((aligned(4))) LooseInt4;

KERNEL(casts) {
  local int2 pairs[2];
  ALONE;
  b[0] = (*(global int4*)(a + 4 + over)).x;            // read 20
  *(global int4*)(b + 4 + 2 * over) = (int4)(9);       // write 24
  b[1] = *(global int*)((global char*)a + 4 + over);   // read 5
  b[2] = ((global Record*)(a + over))[1].weight;       // read 28
  b[3] = atomic_inc((global int*)((global char*)a + 2 * over));  // write 2
  b[8] = vload2(0, (global int*)((global char*)a + over)).y;     // read 1
  *(local int2*)((local int*)pairs + over) = (int2)(3);           // write 4
}

KERNEL(copies) {
  local int4 tile[2];
  event_t done = async_work_group_copy(tile, (const global int4*)(a + over), 2, 0);  // read 4
  wait_group_events(1, &done);
  b[get_local_id(0)] = over ? 0 : tile[1].x;
}

KERNEL(allowed) {
  ALONE;
  b[0] = vload4(0, a + 1 + over).w;
  vstore3((int3)(5), 1, b + over);
  b[8] = (*(global LooseInt4*)(a + 1 + over)).y;
  b[9] = ((global Packed*)a)[1 + over].value.x;
  b[10] = ((global char*)a)[1 + over];
}
