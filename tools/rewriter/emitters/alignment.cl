// Where a variable or a local argument lies is the compiler's choice, and may be another in the original kernel. So
// unless the place is known to be the same, a pointer is at fault only if it would also be off in an aligned object.
__CLSAN_INLINE bool __clsan_is_aligned(__clsan_region region, ulong base, uint space, uint alignment) {
  bool may_lie_elsewhere = space != 0 && !(region.__id >> __clsan_is_placed_bit & 1);
  // The shift is by zero. It keeps the compiler from answering by what a parameter's type promises.
  ulong address = base >> (region.__id >> 60);
  return (may_lie_elsewhere && ((base - region.__start) & (alignment - 1)) == 0) || (address & (alignment - 1)) == 0;
}

__CLSAN_INLINE bool __clsan_allows_address(__private __clsan_context* context, uint site, __clsan_region region, ulong base,
                                           ulong offset, uint size, uint mode, uint space, uint alignment) {
  if (__builtin_expect(__clsan_is_aligned(region, base, space, alignment), 1)) return true;
  region = __clsan_settle(context, region, base, offset, size, mode, space);
  if (__clsan_is_aligned(region, base, space, alignment)) return true;
  __clsan_report(context, site, region.__id, mode | __clsan_misaligned | alignment << __clsan_alignment_bit, size,
                 base - region.__start + offset);
  return false;
}

// An asynchronous copy is made whole or not at all. The work-group gets one answer, and one report.
__CLSAN_INLINE ulong __clsan_count_if_aligned(__private __clsan_context* context, uint site, __clsan_region region, ulong base,
                                              ulong offset, uint size, uint mode, uint space, uint alignment, ulong count) {
  region = __clsan_settle(context, region, base, offset, size, mode, space);
  if (count == 0 || __clsan_is_aligned(region, base, space, alignment)) return count;
  if ((get_local_id(0) | get_local_id(1) | get_local_id(2)) == 0) {
    __clsan_allows_address(context, site, region, base, offset, size, mode, space, alignment);
  }
  return 0;
}
