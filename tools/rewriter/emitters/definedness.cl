// Uninitialized values. Each byte of global and local memory has a byte of shadow, and each private value a taint. A byte
// is tainted only if all of its bits are undefined, so whatever is in doubt counts as defined.

enum { __clsan_byte_undefined = 1, __clsan_byte_computed = 2 };

// Other work-items' stores can then be seen without a barrier, and so must their shadows.
#if __CLSAN_HAS_ATOMICS
#define __CLSAN_FRESH volatile
#else
#define __CLSAN_FRESH
#endif

typedef uint __attribute__((may_alias)) __clsan_word;

// A taint has the bytes in its low half.
__CLSAN_INLINE __clsan_taint __clsan_make_taint(ulong bytes, ulong origin) { return (ulong2)(bytes, origin); }

#define __CLSAN_CLEAN __clsan_make_taint(0, 0)

__CLSAN_INLINE ulong __clsan_low_bits(uint count) { return count >= 64 ? ~0UL : (1UL << count) - 1; }

__CLSAN_INLINE __clsan_taint __clsan_declared(uint site, uint size) {
  return __clsan_make_taint(__clsan_low_bits(size), __CLSAN_TAG(site) << __clsan_origin_tag_bit);
}

// `size` bytes, moved from one place in a value to another.
__CLSAN_INLINE __clsan_taint __clsan_part(__clsan_taint taint, uint from, uint size, uint to) {
  return __clsan_make_taint((taint.lo >> from & __clsan_low_bits(size)) << to, taint.hi);
}

__CLSAN_INLINE __clsan_taint __clsan_without(__clsan_taint taint, uint from, uint size) {
  return __clsan_make_taint(taint.lo & ~(__clsan_low_bits(size) << from), taint.hi);
}

__CLSAN_INLINE __clsan_taint __clsan_either(__clsan_taint a, __clsan_taint b) {
  return __clsan_make_taint(a.lo | b.lo, a.lo ? a.hi : b.hi);
}

__CLSAN_INLINE __clsan_taint __clsan_both(__clsan_taint a, __clsan_taint b) { return __clsan_make_taint(a.lo & b.lo, a.hi); }

// Of a result of `size` bytes, which depends on all of the operand's.
__CLSAN_INLINE __clsan_taint __clsan_computed(__clsan_taint taint, uint size) {
  return __clsan_make_taint(taint.lo ? __clsan_low_bits(size) : 0, taint.hi | 1);
}

__CLSAN_COLD ulong __clsan_spread_lanes(ulong bytes, uint lanes, uint from_size, uint to_size) {
  ulong result = 0;
  for (uint i = 0; i < lanes && bytes != 0; ++i) {
    if (bytes >> i * from_size & __clsan_low_bits(from_size)) result |= __clsan_low_bits(to_size) << i * to_size;
  }
  return result;
}

// The same, lane by lane.
__CLSAN_INLINE __clsan_taint __clsan_by_lanes(__clsan_taint taint, uint lanes, uint from_size, uint to_size) {
  return __clsan_make_taint(__CLSAN_MAY_BE_SET(taint.lo) ? __clsan_spread_lanes(taint.lo, lanes, from_size, to_size) : 0,
                            taint.hi | 1);
}

// Between halves and floats, which is no computing.
__CLSAN_INLINE __clsan_taint __clsan_resized(__clsan_taint taint, uint lanes, uint from_size, uint to_size) {
  return __clsan_make_taint(__clsan_by_lanes(taint, lanes, from_size, to_size).lo, taint.hi);
}

// Masks and shifts move bytes, and a factor of zero wipes them. `sign` is the operator's first character.
__CLSAN_COLD ulong __clsan_surviving_bytes(char sign, ulong a, ulong x, ulong b, ulong y, uint size) {
  if ((a | b) == 0) return 0;
  uint shift = y & (8 * size - 1);
  if (sign == '*') return (a == 0 && x == 0) || (b == 0 && y == 0) ? 0 : (a | b) | -(a | b);
  if (sign == '<') return b ? 0 : a << shift / 8 & a << (shift + 7) / 8;
  if (sign == '>') return b ? 0 : a >> shift / 8 & a >> (shift + 7) / 8;
  ulong result = a & b, neutral = sign == '&' ? 255 : 0;
  for (uint i = 0; i < size; ++i) {
    if ((y >> 8 * i & 255) == neutral) result |= a & 1UL << i;
    if ((x >> 8 * i & 255) == neutral) result |= b & 1UL << i;
  }
  return result;
}

__CLSAN_INLINE __clsan_taint __clsan_of_integers(char sign, __clsan_taint a, ulong x, __clsan_taint b, ulong y, uint size) {
  __clsan_taint taint = __clsan_either(a, b);
  if (!__CLSAN_MAY_BE_SET(taint.lo)) return taint;
  return __clsan_make_taint(__clsan_surviving_bytes(sign, a.lo, x, b.lo, y, size) & __clsan_low_bits(size), taint.hi | (sign == '*'));
}

#define __CLSAN_DEFINE_SHADOW_ACCESS(load, load_each, store, store_each, space)                          \
  __CLSAN_COLD ulong2 load_each(__CLSAN_FRESH space uchar* shadow, uint size) {                          \
    ulong bytes = 0, all = 0;                                                                            \
    for (uint i = 0; i < size; ++i) {                                                                    \
      all |= shadow[i];                                                                                  \
      bytes |= (ulong)(shadow[i] != 0) << i;                                                             \
    }                                                                                                    \
    ulong first = 63 - clz(bytes & -bytes), rest = ~(bytes >> first), length = rest ? 63 - clz(rest & -rest) : 64; \
    return (ulong2)(bytes, first << __clsan_origin_offset_bit | (length - 1) << __clsan_origin_length_bit | all / __clsan_byte_computed); \
  }                                                                                                      \
  __CLSAN_INLINE ulong2 load(__CLSAN_FRESH space uchar* shadow, uint size, bool has_words) {             \
    uint all = 0;                                                                                        \
    if (has_words) {                                                                                     \
      for (uint i = 0; i < size / 4; ++i) all |= ((__CLSAN_FRESH space __clsan_word*)shadow)[i];         \
    } else {                                                                                             \
      for (uint i = 0; i < size; ++i) all |= shadow[i];                                                  \
    }                                                                                                    \
    return __builtin_expect(all == 0, 1) ? (ulong2)0 : load_each(shadow, size);                          \
  }                                                                                                      \
  __CLSAN_COLD void store_each(__CLSAN_FRESH space uchar* shadow, uint size, ulong bytes, uchar mark) {  \
    for (uint i = 0; i < size; ++i) shadow[i] = i < 64 && (bytes >> i & 1) ? mark : 0;                   \
  }                                                                                                      \
  __CLSAN_INLINE void store(__CLSAN_FRESH space uchar* shadow, uint size, bool has_words, __clsan_taint taint) { \
    if (__builtin_expect(taint.lo != 0, 0) || size > __clsan_widest_taint) {                        \
      store_each(shadow, size, taint.lo, __clsan_byte_undefined | (taint.hi & 1) * __clsan_byte_computed); \
    } else if (has_words) {                                                                              \
      for (uint i = 0; i < size / 4; ++i) ((__CLSAN_FRESH space __clsan_word*)shadow)[i] = 0;            \
    } else {                                                                                             \
      for (uint i = 0; i < size; ++i) shadow[i] = 0;                                                     \
    }                                                                                                    \
  }
__CLSAN_DEFINE_SHADOW_ACCESS(__clsan_load_global, __clsan_load_each_global, __clsan_store_global, __clsan_store_each_global, __global)
__CLSAN_DEFINE_SHADOW_ACCESS(__clsan_load_local, __clsan_load_each_local, __clsan_store_local, __clsan_store_each_local, __CLSAN_GROUP_SPACE)

#define __CLSAN_SHADOW_OF(region) region.__id, region.__may_be_undefined, region.__undefined

__CLSAN_INLINE __CLSAN_GROUP_SPACE uchar* __clsan_local_shadow(__private __clsan_context* context, ulong id, uint offset) {
  return context->__group_shadow + (__clsan_end_of_cells(context->__local_bytes) + (uint)(id >> __clsan_place_bit) + offset);
}

__CLSAN_HOOK __clsan_taint __clsan_read_shadow(__private __clsan_context* context, uint site, ulong id, bool has_shadow, __global uchar* shadow,
                                               ulong offset, uint size, uint space) {
  bool has_words = ((offset | size) & 3) == 0;
  ulong2 found = 0;
  if (__clsan_is_local(id, space)) {
    if (context->__has_group_shadow) found = __clsan_load_local(__clsan_local_shadow(context, id, offset), size, has_words);
  } else if (space != 1 && has_shadow) {
    found = __clsan_load_global(shadow + offset, size, has_words);
  }
  uint region = (uint)id % __clsan_origin_regions + ((uint)id >= __clsan_first_variable ? __clsan_origin_regions : 0);
  return __clsan_make_taint(found.x, found.y + (offset << __clsan_origin_offset_bit | region << __clsan_origin_region_bit |
                                                __CLSAN_TAG(site) << __clsan_origin_tag_bit));
}

__CLSAN_HOOK void __clsan_write_shadow(__private __clsan_context* context, ulong id, bool has_shadow, __global uchar* shadow, ulong offset,
                                       uint size, uint space, __clsan_taint taint) {
  bool has_words = ((offset | size) & 3) == 0;
  if (__clsan_is_local(id, space)) {
    if (context->__has_group_shadow) __clsan_store_local(__clsan_local_shadow(context, id, offset), size, has_words, taint);
  } else if (space != 1 && has_shadow) {
    __clsan_store_global(shadow + offset, size, has_words, taint);
  }
}

__CLSAN_INLINE __clsan_taint __clsan_load_taint(__private __clsan_context* context, uint site, __clsan_region region, ulong base,
                                                ulong offset, uint size, uint mode, uint space) {
  __CLSAN_LOCATE;
  return __clsan_read_shadow(context, site, __CLSAN_SHADOW_OF(region), offset, size, space);
}

__CLSAN_INLINE void __clsan_store_taint(__private __clsan_context* context, uint site, __clsan_region region, ulong base, ulong offset,
                                        uint size, uint mode, uint space, __clsan_taint taint) {
  __CLSAN_LOCATE;
  __clsan_write_shadow(context, __CLSAN_SHADOW_OF(region), offset, size, space, taint);
}

__CLSAN_INLINE uint __clsan_taint_event(uint event, __clsan_taint taint) {
  return __CLSAN_EVENT(event, (uint)taint.hi >> __clsan_origin_tag_bit & __clsan_tags);
}

__CLSAN_HOOK void __clsan_report_use(__private __clsan_context* context, uint site, __clsan_taint taint) {
  if (taint.lo != 0 && !context->__is_ghost) __clsan_report(context, site, 0, __clsan_taint_event(__clsan_event_use, taint), 0, taint.hi);
}

// A branch or an address depends on the value.
__CLSAN_INLINE void __clsan_use(__private __clsan_context* context, uint site, __clsan_taint taint) {
  if (__CLSAN_MAY_BE_SET(taint.lo)) __clsan_report_use(context, site, taint);
}

// Each work-item moves the shadows of some elements of an asynchronous copy.
__CLSAN_HOOK void __clsan_copy_shadow(__private __clsan_context* context, uint site, uint size, ulong count,
                                      ulong to, bool to_has_shadow, __global uchar* to_shadow, ulong to_offset, ulong to_stride,
                                      ulong from, bool from_has_shadow, __global uchar* from_shadow, ulong from_offset, ulong from_stride) {
  for (ulong i = __clsan_local_number(context); i < count; i += __clsan_group_size(context)) {
    __clsan_taint taint = __CLSAN_CLEAN;
    if (size <= __clsan_widest_taint) taint = __clsan_read_shadow(context, site, from, from_has_shadow, from_shadow, from_offset + i * from_stride * size, size, 2);
    __clsan_write_shadow(context, to, to_has_shadow, to_shadow, to_offset + i * to_stride * size, size, 2, taint);
  }
}

__CLSAN_INLINE void __clsan_copy_taints(__private __clsan_context* context, uint site, __clsan_region to, ulong to_base, uint to_space,
                                        ulong to_stride, __clsan_region from, ulong from_base, uint from_space, ulong from_stride,
                                        uint size, ulong count) {
  to = __clsan_settle(context, to, to_base, 0, size, __clsan_writes, to_space);
  from = __clsan_settle(context, from, from_base, 0, size, __clsan_reads, from_space);
  __clsan_copy_shadow(context, site, size, count, __CLSAN_SHADOW_OF(to), to_base - to.__start, to_stride, __CLSAN_SHADOW_OF(from),
                      from_base - from.__start, from_stride);
}

// Returns the bytes that stay undefined.
__CLSAN_HOOK ulong __clsan_judge_store(__private __clsan_context* context, uint site, ulong id, ulong offset, uint space, __clsan_taint taint,
                                       ulong meaningful, bool is_vector, bool is_structure) {
  ulong bytes = taint.lo & meaningful;
  if (bytes == 0 || !__clsan_is_global(id, space)) return taint.lo;
  bool is_computed = taint.hi & 1, is_use = is_computed && (bytes == meaningful || !is_vector);
  if (is_computed || (bytes == meaningful && !is_structure)) {
    __clsan_report(context, site, is_use ? 0 : id, __clsan_taint_event(is_use ? __clsan_event_use : __clsan_event_copy, taint),
                   __clsan_least(offset, ~0U), taint.hi);
  }
  return is_use ? 0 : taint.lo;
}

// Before a store to global memory; tiles in local memory are computed on junk as a rule. A result that is undefined
// is reported, and from then on counts as defined. A copy, or a vector's spare lane, matters only if the host reads
// it. `meaningful` has the bytes of the value that are no padding.
__CLSAN_INLINE __clsan_taint __clsan_publish(__private __clsan_context* context, uint site, __clsan_region region, ulong base, ulong offset,
                                             uint size, uint mode, uint space, __clsan_taint taint, ulong meaningful, bool is_vector, bool is_structure) {
  if (space == 1 || !__CLSAN_MAY_BE_SET(taint.lo)) return taint;
  __CLSAN_LOCATE;
  return __clsan_make_taint(__clsan_judge_store(context, site, region.__id, offset, space, taint, meaningful, is_vector, is_structure), taint.hi);
}
