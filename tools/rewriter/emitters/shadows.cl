// What the detectors share. For those that have shadows, a kernel takes these parameters last:
//   ulong4  the bytes of its group's local memory; how many groups have a shadow; the distance between those shadows, and
//           where the first starts
//   uint    the detectors that watch local memory
//   the buffer with the cells
//   the groups' shadows
// and for each pointer to global or constant memory:
//   ulong4  the first byte that has a cell, and how many have; the first cell times 256, plus the granule's bits; and
//           where the region starts in the next parameter, or all ones
//   the buffer that has a byte for each byte, which is zero if that is defined
// The host chooses these:
//   __CLSAN_GROUP_SPACE         where the groups' shadows are: __local, or __global if they do not fit there
//   __CLSAN_GROUP_FENCE         the fence for that
//   __CLSAN_LOCAL_GRANULE_BITS  of local memory

#define __CLSAN_TAG(site) ((site) % __clsan_tags + 1)
#define __CLSAN_EVENT(event, tag) ((event) << __clsan_event_bit | (tag) << __clsan_tag_bit)

// Makes `region` the one that an access lies in, and `offset` count from its start.
#define __CLSAN_LOCATE                                                        \
  region = __clsan_settle(context, region, base, offset, size, mode, space); \
  offset += base - region.__start

// `space` is as for __clsan_settle.
__CLSAN_INLINE bool __clsan_is_local(ulong id, uint space) { return space != 0 && (id >> __clsan_is_local_bit & 1); }

__CLSAN_INLINE bool __clsan_is_global(ulong id, uint space) {
  return space == 0 || (space == 2 && !__clsan_is_local(id, space) && (uint)id >= __clsan_first_argument && (uint)id < __clsan_first_variable);
}

// PoCL takes it that all work-items leave a barrier's part of the kernel by the same branch, and its optimizer merges the
// detectors' branches with the program's. So on a CPU they are all kept out of line, where they may not ask for the
// work-item: the driver would inline them. Nor may they take a structure, of which it would put a copy for each call and each
// work-item on the stack.
#if __CLSAN_IS_CPU
#define __CLSAN_HOOK __CLSAN_COLD
#define __CLSAN_ASK(context, member, query) (context)->member
#define __CLSAN_MAY_BE_SET(bits) (!__builtin_constant_p(bits) || (bits) != 0)
#else
#define __CLSAN_HOOK __CLSAN_INLINE
#define __CLSAN_ASK(context, member, query) (query)
#define __CLSAN_MAY_BE_SET(bits) __builtin_expect((bits) != 0, 0)
#endif

// The last group may be smaller.
#if __OPENCL_C_VERSION__ >= 200
#define __CLSAN_FULL_SIZE get_enqueued_local_size
#else
#define __CLSAN_FULL_SIZE get_local_size
#endif
#define __CLSAN_LOCAL_NUMBER (uint)(get_local_id(0) + get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2)))
#define __CLSAN_GROUP_SIZE (uint)(get_local_size(0) * get_local_size(1) * get_local_size(2))
#define __CLSAN_GROUP_NUMBER (get_group_id(0) + (ulong)get_num_groups(0) * (get_group_id(1) + (ulong)get_num_groups(1) * get_group_id(2)))
#define __clsan_local_number(context) __CLSAN_ASK(context, __local_number, __CLSAN_LOCAL_NUMBER)
#define __clsan_group_size(context) __CLSAN_ASK(context, __group_size, __CLSAN_GROUP_SIZE)
#define __clsan_group_number(context) __CLSAN_ASK(context, __group_number, __CLSAN_GROUP_NUMBER)
#define __clsan_full_size(context, axis) __CLSAN_ASK(context, __full_sizes[axis], __CLSAN_FULL_SIZE(axis))

__CLSAN_INLINE void __clsan_begin(__private __clsan_context* context) {
#if __CLSAN_IS_CPU
  __CLSAN_FIND_WORK_ITEM;
  context->__ids[0] = x, context->__ids[1] = y, context->__ids[2] = z, context->__order = order;
  context->__full_sizes[0] = __CLSAN_FULL_SIZE(0), context->__full_sizes[1] = __CLSAN_FULL_SIZE(1), context->__full_sizes[2] = __CLSAN_FULL_SIZE(2);
  context->__local_number = __CLSAN_LOCAL_NUMBER;
  context->__group_size = __CLSAN_GROUP_SIZE;
  context->__group_number = __CLSAN_GROUP_NUMBER;
#endif
}

#if __CLSAN_DETECTS & __CLSAN_WITH_SHADOWS
__CLSAN_INLINE void __clsan_doubt(volatile __global uint* book, uint doubt) {
  if (!(book[__clsan_log_doubts] & doubt)) atomic_or(book + __clsan_log_doubts, doubt);
}

__CLSAN_INLINE __clsan_region __clsan_shadowed(__clsan_region region, ulong4 given, __global uchar* undefined) {
  region.__watched_from = given.x;
  region.__watched_bytes = given.y;
  region.__first_cell = given.z >> 8;
  region.__granule_bits = given.z & 255;
  region.__may_be_undefined = given.w != ~0UL;
  region.__undefined = undefined + given.w;
  return region;
}

// Where the bytes start that say which of local memory's are undefined.
__CLSAN_INLINE uint __clsan_end_of_cells(uint local_bytes) {
  return __clsan_ballot_bytes + (__CLSAN_DETECTS & __clsan_detects_races ? (local_bytes >> __CLSAN_LOCAL_GRANULE_BITS) * __clsan_cell_bytes : 0);
}

// All work-items call it before anything else, and then pass a barrier.
__CLSAN_HOOK void __clsan_clear_group_shadow(__private __clsan_context* context, ulong4 layout, uint watchers,
                                               __CLSAN_GROUP_SPACE ulong* shadows) {
  context->__has_group_shadow = __CLSAN_GROUP_FENCE == CLK_LOCAL_MEM_FENCE ? layout.y != 0 : __clsan_group_number(context) < layout.y;
  if (__CLSAN_GROUP_FENCE != CLK_LOCAL_MEM_FENCE) shadows += (layout.w + layout.z * __clsan_group_number(context)) / 8;
  context->__group_shadow = (__CLSAN_GROUP_SPACE uchar*)shadows;
  context->__local_bytes = layout.x;
  uint words = context->__has_group_shadow ? layout.z / 8 : 0, zeros = __clsan_end_of_cells(layout.x) / 8;
  ulong undefined = watchers & __clsan_detects_uninitialized ? 0x0101010101010101UL : 0;
  for (uint i = __clsan_local_number(context); i < words; i += __clsan_group_size(context)) {
    ((volatile __CLSAN_GROUP_SPACE ulong*)shadows)[i] = i < zeros ? 0 : undefined;
  }
}
#endif
