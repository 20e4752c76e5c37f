// What all checks share: regions, and writing down a fault. It follows fault_buffer_layout.h, and these macros:
//   __CLSAN_IS_CPU
//   __CLSAN_USES_SUB_GROUPS
//   __CLSAN_LOOKS_UP       whether any pointer has to be traced by its address
//   __CLSAN_KNOWS_GLOBAL   whether the kernel can reach no global memory but that of its arguments
//   __CLSAN_KNOWS_LOCAL    the same for local memory
//   __CLSAN_COMPUTES_GLOBAL_IDS  whether the driver's own may be stale
//   __CLSAN_DETECTS        the detectors that are on

#if __OPENCL_C_VERSION__ >= 120
#define __CLSAN_STATIC static
#else
#define __CLSAN_STATIC
#endif
#define __CLSAN_INLINE __CLSAN_STATIC __attribute__((always_inline))
// Intel's GPU compiler narrows the sub-groups of a kernel that has real calls, even below a size that it demands.
#if __CLSAN_USES_SUB_GROUPS && !__CLSAN_IS_CPU
#define __CLSAN_COLD __CLSAN_INLINE
#else
#define __CLSAN_COLD __CLSAN_STATIC __attribute__((noinline))
#endif

#define __CLSAN_GLOBAL_ID(axis) (get_group_id(axis) * get_local_size(axis) + get_local_id(axis) + get_global_offset(axis))
#if __CLSAN_COMPUTES_GLOBAL_IDS
__CLSAN_INLINE size_t __clsan_global_id(uint axis) { return __CLSAN_GLOBAL_ID(axis); }
#undef get_global_id
#define get_global_id __clsan_global_id
#endif

#define __CLSAN_WITH_SHADOWS 3

// Not a vector: PoCL's compiler crashes on a constant one that holds the address of a local variable.
typedef struct {
  ulong __start, __readable, __writable, __id;
#if __CLSAN_DETECTS & __CLSAN_WITH_SHADOWS
  // Of global memory. These bytes have cells, one for each granule.
  ulong __watched_from, __watched_bytes, __first_cell;
  uint __granule_bits;
  bool __may_be_undefined;
  __global uchar* __undefined;
#endif
} __clsan_region;

__CLSAN_INLINE __clsan_region __clsan_make(ulong start, ulong size, ulong id) {
  __clsan_region region = {start, size, size, id};
  return region;
}

#define __CLSAN_UNKNOWN __clsan_make(0, 0, __clsan_unknown_region)
#define __CLSAN_NULL __clsan_make(0, 0, __clsan_null_region)
#define __CLSAN_UNLIMITED __clsan_make(0, ~0UL, __clsan_unlimited_region)

// A kernel does take each as a vector. The host gives a distance, and a kernel that calls it gives the start itself.
__CLSAN_INLINE __clsan_region __clsan_unpack(ulong4 given, ulong pointer, bool may_be_called) {
  bool is_distance = !may_be_called || (given.w >> __clsan_is_distance_bit & 1);
  __clsan_region region = {is_distance ? pointer - given.x : given.x, given.y, given.z,
                           given.w & ~(1UL << __clsan_is_distance_bit)};
  return region;
}

__CLSAN_INLINE ulong4 __clsan_pack(__clsan_region region) {
  volatile ulong start = region.__start;
  return (ulong4)(start, region.__readable, region.__writable, region.__id);
}

// Adds a region to those in which a pointer is looked up.
#if __CLSAN_LOOKS_UP
#define __CLSAN_LIST(region) __clsan_regions[__clsan->__count++] = region;
#else
#define __CLSAN_LIST(region)
#endif

// Which bytes of a private value are undefined, and their origin.
typedef ulong2 __clsan_taint;

typedef struct {
  __global uint* __log;
  uint __launch;
  uint __count;
  __private __clsan_region* __regions;
#if __CLSAN_DETECTS
  // shadows.cl
  __CLSAN_GROUP_SPACE uchar* __group_shadow;
  uint __local_bytes;
  bool __has_group_shadow;
#if __CLSAN_IS_CPU
  uint __ids[3], __order, __local_number, __full_sizes[3], __group_size;
  ulong __group_number;
#endif
  // races.cl. The arrays are by address space.
  __global ulong* __cells;
  uint __stamps[2], __id_bits[2], __unfenced[2], __waits, __acquired, __lockstep;
  bool __watches[2], __uses_atomic_results;
  // votes.cl
  uint __turn, __departure, __split;
  bool __is_ghost, __is_leaving, __is_stopped;
  // definedness.cl
  __clsan_taint __returned;
  // nan.cl
  bool __was_given_nan;
#endif
} __clsan_context;

// A CPU's driver inlines whatever asks for the work-item, so there the caller asks. On a GPU that would take registers.
#define __CLSAN_FIND_WORK_ITEM                                         \
  uint x = get_global_id(0), y = get_global_id(1), z = get_global_id(2); \
  uint order = (x + (uint)get_global_size(0) * (y + (uint)get_global_size(1) * z)) & 0x7FFFFFFF

__CLSAN_COLD void __clsan_write_down(volatile __global uint* book, uint launch, uint site, uint region, uint mode,
                                     uint size, ulong offset
#if __CLSAN_IS_CPU
                                     , uint x, uint y, uint z, uint order) {
#else
                                     ) {
  __CLSAN_FIND_WORK_ITEM;
#endif
  uint key = ((2 * site + (mode / __clsan_misaligned & 1)) * 0x9E3779B1U + region) | 0x80000000U;
#if __CLSAN_DETECTS
  key = (key + (mode >> __clsan_event_bit) * 0x85EBCA6BU) | 0x80000000U;
#endif
  for (uint i = 0; i < __clsan_most_slots; ++i) {
    volatile __global uint* slot = book + __clsan_log_slots + i * __clsan_slot_words;
    uint owner = slot[__clsan_slot_key];
    if (owner == 0) owner = atomic_cmpxchg(slot + __clsan_slot_key, 0U, key);
    if (owner != 0 && owner != key) continue;

    if (atomic_inc(slot + __clsan_slot_hits) == ~0U) atomic_inc(slot + __clsan_slot_hits + 1);
    if (slot[__clsan_slot_last_launch] != launch && atomic_xchg(slot + __clsan_slot_last_launch, launch) != launch) {
      atomic_inc(slot + __clsan_slot_launches);
    }
    if (offset < 1U << 31 && slot[__clsan_slot_reach] < offset + size) atomic_max(slot + __clsan_slot_reach, (uint)offset + size);
    if (atomic_max(slot + __clsan_slot_first_launch, ~launch) > ~launch) return;
    if (slot[__clsan_slot_lowest] >= ~order || atomic_max(slot + __clsan_slot_lowest, ~order) >= ~order) return;
    uint place = atomic_inc(slot + __clsan_slot_entry_count);
    if (place >= __clsan_most_entries) return;
    volatile __global uint* entry = slot + __clsan_slot_entries + place * __clsan_entry_words;
    entry[__clsan_entry_site] = site;
    entry[__clsan_entry_region] = region;
    entry[__clsan_entry_mode] = mode;
    entry[__clsan_entry_size] = size;
    entry[__clsan_entry_offset] = (uint)offset;
    entry[__clsan_entry_offset + 1] = (uint)(offset >> 32);
    entry[__clsan_entry_work_item] = x;
    entry[__clsan_entry_work_item + 1] = y;
    entry[__clsan_entry_work_item + 2] = z;
    return;
  }
  book[__clsan_log_overflowed] = 1;
}

__CLSAN_INLINE void __clsan_report(__private __clsan_context* context, uint site, uint region, uint mode, uint size,
                                   ulong offset) {
#if __CLSAN_IS_CPU && __CLSAN_DETECTS
  __clsan_write_down(context->__log, context->__launch, site, region, mode, size, offset, context->__ids[0], context->__ids[1],
                     context->__ids[2], context->__order);
#elif __CLSAN_IS_CPU
  __CLSAN_FIND_WORK_ITEM;
  __clsan_write_down(context->__log, context->__launch, site, region, mode, size, offset, x, y, z, order);
#else
  __clsan_write_down(context->__log, context->__launch, site, region, mode, size, offset);
#endif
}

__CLSAN_INLINE ulong __clsan_limit(__clsan_region region, uint mode) {
  return mode == __clsan_reads ? region.__readable : mode == __clsan_writes ? region.__writable : region.__readable < region.__writable ? region.__readable : region.__writable;
}

// One comparison in a loop, since its right side does not change.
__CLSAN_INLINE bool __clsan_fits(ulong offset, ulong size, ulong limit) {
  return offset < (limit >= size ? limit - (size - 1) : 0);
}

#if __CLSAN_LOOKS_UP
__CLSAN_INLINE uint __clsan_first_after(__global ulong* sorted, uint count, ulong address) {
  uint first = 0;
  while (first < count) {
    uint middle = (first + count) / 2;
    if (sorted[4 * middle] <= address) first = middle + 1; else count = middle;
  }
  return first;
}

// The region that has room for the access, or else the one to blame. `base` is the pointer before any subscript.
__CLSAN_COLD __clsan_region __clsan_look_up(__private __clsan_context* context, ulong base, ulong address, ulong size, uint mode,
                                    uint space) {
  __global uint* book = context->__log;
  uint is_local = space == 1;
  __clsan_region nearest = __CLSAN_NULL;
  ulong least = space == 0 ? base : ~0UL;  // Elsewhere, zero can be an address.
  // Of the allocations, only the two round the address and the one that `base` may lie in come into question.
  __global ulong* allocations = (__global ulong*)(book + __clsan_log_allocations);
  uint count = book[__clsan_log_allocation_count];
  uint after = __clsan_first_after(allocations, count, address);
  for (uint i = 0; i < context->__count + 3; ++i) {
    __clsan_region region;
    if (i < context->__count) {
      region = context->__regions[i];
    } else {
      uint turn = i - context->__count;
      uint place = turn == 0 ? after - 1 : turn == 1 ? __clsan_first_after(allocations, count, base) - 1 : after;
      if (place >= count) continue;
      region = __clsan_make(allocations[4 * place], allocations[4 * place + 1], allocations[4 * place + 3]);
      region.__writable = allocations[4 * place + 2];
    }
    // On a CPU, a generic pointer to local memory has that memory's own address.
    if ((region.__id >> __clsan_is_local_bit & 1) != is_local && !(__CLSAN_IS_CPU && space == 2)) continue;
    if (__clsan_fits(address - region.__start, size, __clsan_limit(region, mode))) return region;
    ulong extent = region.__readable | region.__writable;
    ulong distance = address - region.__start < extent || base - region.__start < extent ? 0
                     : address < region.__start ? region.__start - address : address - region.__start - extent + 1;
    if (distance < least) {
      least = distance;
      nearest = region;
    }
  }
  if (least == 0 || (space == 0 ? __CLSAN_KNOWS_GLOBAL : space == 1 && __CLSAN_KNOWS_LOCAL)) return nearest;
  if (book[__clsan_log_untraced] == 0) book[__clsan_log_untraced] = 1;
  return __CLSAN_UNLIMITED;
}
#endif

// `space` is 0 for global memory, 1 for local memory, and 2 if it may be either or private.
__CLSAN_INLINE __clsan_region __clsan_settle(__private __clsan_context* context, __clsan_region region, ulong base, ulong offset,
                                     ulong size, uint mode, uint space) {
#if __CLSAN_LOOKS_UP
  if ((uint)region.__id == __clsan_unknown_region) return __clsan_look_up(context, base, base + offset, size, mode, space);
#endif
  return region;
}

__CLSAN_INLINE ulong __clsan_least(ulong a, ulong b) { return a < b ? a : b; }

// For hoisting. Whether a loop's counter stays between these two, with the same value in every type.
// It is one comparison: with `first >= 0 && first <= last` beside the loop's own test, NVIDIA's assembler gets the turns wrong.
__CLSAN_INLINE bool __clsan_counts_plainly(long first, long last, long step) {
  return ((ulong)first | (ulong)last | ((ulong)last - first) | ((ulong)step - 1)) < 1 << 30;
}

// Whether an index that is linear modulo its type's range gets from one end to the other without wrapping.
__CLSAN_INLINE bool __clsan_is_line(ulong from, ulong next, ulong to, ulong turns) {
  return next - from + (1U << 30) < 1U << 31 && to - from == (next - from) * turns && to - from + (1UL << 32) < 1UL << 33;
}
