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

__CLSAN_INLINE __clsan_taint __clsan_make_taint(ulong bytes, ulong origin) {
  __clsan_taint taint = {bytes, origin};
  return taint;
}

#define __CLSAN_CLEAN __clsan_make_taint(0, 0)

__CLSAN_INLINE ulong __clsan_low_bits(uint count) { return count >= 64 ? ~0UL : (1UL << count) - 1; }

__CLSAN_INLINE __clsan_taint __clsan_declared(uint site, uint size) {
  return __clsan_make_taint(__clsan_low_bits(size), __CLSAN_TAG(site) << __clsan_origin_tag_bit);
}

// `size` bytes, moved from one place in a value to another.
__CLSAN_INLINE __clsan_taint __clsan_part(__clsan_taint taint, uint from, uint size, uint to) {
  return __clsan_make_taint((taint.__bytes >> from & __clsan_low_bits(size)) << to, taint.__origin);
}

__CLSAN_INLINE __clsan_taint __clsan_without(__clsan_taint taint, uint from, uint size) {
  return __clsan_make_taint(taint.__bytes & ~(__clsan_low_bits(size) << from), taint.__origin);
}

__CLSAN_INLINE __clsan_taint __clsan_either(__clsan_taint a, __clsan_taint b) {
  return __clsan_make_taint(a.__bytes | b.__bytes, a.__bytes ? a.__origin : b.__origin);
}

__CLSAN_INLINE __clsan_taint __clsan_both(__clsan_taint a, __clsan_taint b) { return __clsan_make_taint(a.__bytes & b.__bytes, a.__origin); }

// Of a result of `size` bytes, which depends on all of the operand's.
__CLSAN_INLINE __clsan_taint __clsan_computed(__clsan_taint taint, uint size) {
  return __clsan_make_taint(taint.__bytes ? __clsan_low_bits(size) : 0, taint.__origin | 1);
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
  return __clsan_make_taint(__CLSAN_MAY_BE_SET(taint.__bytes) ? __clsan_spread_lanes(taint.__bytes, lanes, from_size, to_size) : 0,
                            taint.__origin | 1);
}

// Between halves and floats, which is no computing.
__CLSAN_INLINE __clsan_taint __clsan_resized(__clsan_taint taint, uint lanes, uint from_size, uint to_size) {
  return __clsan_make_taint(__clsan_by_lanes(taint, lanes, from_size, to_size).__bytes, taint.__origin);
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
  if (!__CLSAN_MAY_BE_SET(taint.__bytes)) return taint;
  return __clsan_make_taint(__clsan_surviving_bytes(sign, a.__bytes, x, b.__bytes, y, size) & __clsan_low_bits(size), taint.__origin | (sign == '*'));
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
    if (__builtin_expect(taint.__bytes != 0, 0) || size > __clsan_widest_taint) {                        \
      store_each(shadow, size, taint.__bytes, __clsan_byte_undefined | (taint.__origin & 1) * __clsan_byte_computed); \
    } else if (has_words) {                                                                              \
      for (uint i = 0; i < size / 4; ++i) ((__CLSAN_FRESH space __clsan_word*)shadow)[i] = 0;            \
    } else {                                                                                             \
      for (uint i = 0; i < size; ++i) shadow[i] = 0;                                                     \
    }                                                                                                    \
  }
__CLSAN_DEFINE_SHADOW_ACCESS(__clsan_load_global, __clsan_load_each_global, __clsan_store_global, __clsan_store_each_global, __global)
__CLSAN_DEFINE_SHADOW_ACCESS(__clsan_load_local, __clsan_load_each_local, __clsan_store_local, __clsan_store_each_local, __CLSAN_GROUP_SPACE)

__CLSAN_INLINE __CLSAN_GROUP_SPACE uchar* __clsan_local_shadow(__private __clsan_context* context, __clsan_region region, uint offset) {
  return context->__group_shadow + (__clsan_end_of_cells(context->__local_bytes) + (uint)(region.__id >> __clsan_place_bit) + offset);
}

__CLSAN_HOOK __clsan_taint __clsan_load_taint(__private __clsan_context* context, uint site, __clsan_region region, ulong base,
                                                ulong offset, uint size, uint mode, uint space) {
  region = __clsan_settle(context, region, base, offset, size, mode, space);
  offset += base - region.__start;
  bool has_words = ((offset | size) & 3) == 0;
  ulong2 found = 0;
  if (__clsan_is_local(region, space)) {
    if (context->__has_group_shadow) found = __clsan_load_local(__clsan_local_shadow(context, region, offset), size, has_words);
  } else if (space != 1 && region.__may_be_undefined) {
    found = __clsan_load_global(region.__undefined + offset, size, has_words);
  }
  uint id = (uint)region.__id % __clsan_origin_regions + ((uint)region.__id >= __clsan_first_variable ? __clsan_origin_regions : 0);
  return __clsan_make_taint(found.x, found.y + (offset << __clsan_origin_offset_bit | id << __clsan_origin_region_bit |
                                                __CLSAN_TAG(site) << __clsan_origin_tag_bit));
}

__CLSAN_HOOK void __clsan_store_taint(__private __clsan_context* context, uint site, __clsan_region region, ulong base, ulong offset,
                                        uint size, uint mode, uint space, __clsan_taint taint) {
  region = __clsan_settle(context, region, base, offset, size, mode, space);
  offset += base - region.__start;
  bool has_words = ((offset | size) & 3) == 0;
  if (__clsan_is_local(region, space)) {
    if (context->__has_group_shadow) __clsan_store_local(__clsan_local_shadow(context, region, offset), size, has_words, taint);
  } else if (space != 1 && region.__may_be_undefined) {
    __clsan_store_global(region.__undefined + offset, size, has_words, taint);
  }
}

__CLSAN_INLINE uint __clsan_taint_event(uint event, __clsan_taint taint) {
  return __CLSAN_EVENT(event, (uint)taint.__origin >> __clsan_origin_tag_bit & __clsan_tags);
}

__CLSAN_HOOK void __clsan_report_use(__private __clsan_context* context, uint site, __clsan_taint taint) {
  if (taint.__bytes != 0 && !context->__is_ghost) __clsan_report(context, site, 0, __clsan_taint_event(__clsan_event_use, taint), 0, taint.__origin);
}

// A branch or an address depends on the value.
__CLSAN_INLINE void __clsan_use(__private __clsan_context* context, uint site, __clsan_taint taint) {
  if (__CLSAN_MAY_BE_SET(taint.__bytes)) __clsan_report_use(context, site, taint);
}

// Each work-item moves the shadows of some elements of an asynchronous copy. Each end has a stride after its space.
__CLSAN_HOOK void __clsan_copy_taints(__private __clsan_context* context, uint site, __clsan_region to, ulong to_base, uint to_space,
                                      ulong to_stride, __clsan_region from, ulong from_base, uint from_space, ulong from_stride,
                                      uint size, ulong count) {
  for (ulong i = __clsan_local_number(context); i < count; i += __clsan_group_size(context)) {
    __clsan_taint taint = __CLSAN_CLEAN;
    if (size <= __clsan_widest_taint) taint = __clsan_load_taint(context, site, from, from_base, i * from_stride * size, size, __clsan_reads, from_space);
    __clsan_store_taint(context, site, to, to_base, i * to_stride * size, size, __clsan_writes, to_space, taint);
  }
}

// Before a store to global memory; tiles in local memory are computed on junk as a rule. A result that is undefined as a
// whole is reported, and from then on counts as defined. A copy, or a vector's spare lane, matters only if the host reads
// it. `meaningful` has the bytes of the value that are no padding.
__CLSAN_HOOK __clsan_taint __clsan_publish(__private __clsan_context* context, uint site, __clsan_region region, ulong base, ulong offset,
                                             uint size, uint mode, uint space, __clsan_taint taint, ulong meaningful, bool is_structure) {
  ulong bytes = taint.__bytes & meaningful;
  if (__builtin_expect(bytes == 0, 1) || space == 1) return taint;
  region = __clsan_settle(context, region, base, offset, size, mode, space);
  if (__clsan_is_local(region, space) || (uint)region.__id >= __clsan_first_variable || (uint)region.__id < __clsan_first_argument) return taint;
  bool is_computed = taint.__origin & 1, is_use = is_computed && (bytes == meaningful || is_structure);
  if (is_computed || (bytes == meaningful && !is_structure)) {
    __clsan_report(context, site, is_use ? 0 : region.__id, __clsan_taint_event(is_use ? __clsan_event_use : __clsan_event_copy, taint),
                   __clsan_least(base - region.__start + offset, ~0U), taint.__origin);
  }
  return is_use ? __CLSAN_CLEAN : taint;
}
