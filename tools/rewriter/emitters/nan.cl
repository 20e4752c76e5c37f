// The first NaN. The tests are on the bits, since a compiler that may assume finite numbers folds isnan away.

__CLSAN_INLINE bool __clsan_is_nan(ulong bits, uint size) {
  return size == 2 ? ((uint)bits & 0x7FFF) > 0x7C00 : size == 4 ? ((uint)bits & 0x7FFFFFFF) > 0x7F800000 : (bits & 0x7FFFFFFFFFFFFFFFUL) > 0x7FF0000000000000UL;
}

// With no branch.
__CLSAN_INLINE uint __clsan_choose(bool is_first, uint first, uint second) { return is_first ? first : second; }

// Before a value goes to other work-items, who cannot know that a NaN in it was given.
__CLSAN_HOOK void __clsan_share(__private __clsan_context* context) {
  volatile __global uint* first = context->__log + __clsan_log_given_nan;
  if (__builtin_expect(context->__was_given_nan, 0) && *first < ~context->__launch) atomic_max(first, ~context->__launch);
}

__CLSAN_HOOK void __clsan_judge_nan(__private __clsan_context* context, uint site, ulong id, ulong offset, uint space, bool is_nan) {
  if (is_nan && !context->__was_given_nan && __clsan_is_global(id, space)) {
    __clsan_report(context, site, id, __CLSAN_EVENT(__clsan_event_nan, 0), 0, offset);
  }
}

__CLSAN_INLINE void __clsan_stores_nan(__private __clsan_context* context, uint site, __clsan_region region, ulong base, ulong offset,
                                       uint size, uint mode, uint space, bool is_nan) {
  if (!__CLSAN_MAY_BE_SET(is_nan)) return;
  __CLSAN_LOCATE;
  __clsan_judge_nan(context, site, region.__id, offset, space, is_nan);
}
