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

// `space` is as for __clsan_settle.
__CLSAN_INLINE bool __clsan_is_local(__clsan_region region, uint space) {
  return space != 0 && (region.__id >> __clsan_is_local_bit & 1);
}

__CLSAN_INLINE uint __clsan_local_number(void) {
  return get_local_id(0) + get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2));
}

// The compiler must see that it is not zero. It would else make an endless copy of a loop with this step, and PoCL would take
// the next barrier for a conditional one, and send all work-items the first one's way.
__CLSAN_INLINE uint __clsan_group_size(void) { return ((get_local_size(0) * get_local_size(1) * get_local_size(2) - 1) & 0xFFFFFF) + 1; }

__CLSAN_INLINE ulong __clsan_group_number(void) {
  return get_group_id(0) + (ulong)get_num_groups(0) * (get_group_id(1) + (ulong)get_num_groups(1) * get_group_id(2));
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

// All work-items call it, before anything else.
__CLSAN_INLINE void __clsan_clear_group_shadow(__private __clsan_context* context, ulong4 layout, uint watchers,
                                               __CLSAN_GROUP_SPACE ulong* shadows) {
  context->__has_group_shadow = __CLSAN_GROUP_FENCE == CLK_LOCAL_MEM_FENCE ? layout.y != 0 : __clsan_group_number() < layout.y;
  if (__CLSAN_GROUP_FENCE != CLK_LOCAL_MEM_FENCE) shadows += (layout.w + layout.z * __clsan_group_number()) / 8;
  context->__group_shadow = (__CLSAN_GROUP_SPACE uchar*)shadows;
  context->__local_bytes = layout.x;
  uint words = context->__has_group_shadow ? layout.z / 8 : 0, zeros = __clsan_end_of_cells(layout.x) / 8;
  ulong undefined = watchers & __clsan_detects_uninitialized ? 0x0101010101010101UL : 0;
  for (uint i = __clsan_local_number(); i < words; i += __clsan_group_size()) {
    ((volatile __CLSAN_GROUP_SPACE ulong*)shadows)[i] = i < zeros ? 0 : undefined;
  }
  barrier(__CLSAN_GROUP_FENCE);
}
#endif
