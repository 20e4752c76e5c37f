__CLSAN_INLINE bool __clsan_allows(__private __clsan_context* context, uint site, __clsan_region region, ulong base,
                                   ulong offset, uint size, uint mode, uint space) {
  if (__builtin_expect(__clsan_fits(base - region.__start + offset, size, __clsan_limit(region, mode)), 1)) return true;
#if __CLSAN_LOOKS_UP
  region = __clsan_settle(context, region, base, offset, size, mode, space);
  if (__clsan_fits(base - region.__start + offset, size, __clsan_limit(region, mode))) return true;
#endif
  __clsan_report(context, site, region.__id, mode, size, base - region.__start + offset);
  return false;
}

__CLSAN_INLINE bool __clsan_allows_run(__clsan_region region, ulong base, ulong first, ulong last, uint size, uint mode) {
  return __clsan_fits(base - region.__start + first, size, __clsan_limit(region, mode)) &&
         __clsan_fits(base - region.__start + last, size, __clsan_limit(region, mode));
}

// How many elements of an asynchronous copy lie inside the region. The whole work-group gets the same answer.
__CLSAN_INLINE ulong __clsan_clip(__private __clsan_context* context, uint site, __clsan_region region, ulong base,
                                  ulong offset, uint size, uint mode, uint space, ulong count, ulong stride) {
  region = __clsan_settle(context, region, base, offset, size, mode, space);
  ulong start = base - region.__start + offset, limit = __clsan_limit(region, mode);
  ulong room = !__clsan_fits(start, size, limit) ? 0 : stride == 0 ? count : (limit - size - start) / size / stride + 1;
  if (count <= room) return count;
  if ((get_local_id(0) | get_local_id(1) | get_local_id(2)) == 0) {
    __clsan_report(context, site, region.__id, mode, size, start + room * stride * size);
  }
  return room;
}
