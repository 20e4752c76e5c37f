// The functions that a checked copy of SPIR-V calls. They are those of source kernels, behind parameters that are plain
// numbers. The build compiles this file to SPIR-V, with and without __CLSAN_DETECTS.

#define __CLSAN_IS_CPU 1  // That form is right on any device.
#define __CLSAN_USES_SUB_GROUPS 0
#define __CLSAN_LOOKS_UP 1
#define __CLSAN_KNOWS_GLOBAL 0
#define __CLSAN_KNOWS_LOCAL 0

#include "checks/kernels/fault_buffer_layout.h"
#include "emitters/prelude.cl"
#include "emitters/bounds.cl"
#include "emitters/alignment.cl"
#include "emitters/images.cl"

#define EXPORT __attribute__((always_inline))
#define CONTEXT __private __clsan_context* context

// `address` lies `offset` bytes into the region.
#define POINTER ulong address, ulong offset, ulong readable, ulong writable, ulong id, ulong watched_from, ulong watched_bytes, ulong cells
#define REGION region_of(address, offset, readable, writable, id, watched_from, watched_bytes, cells)

#if __CLSAN_DETECTS
ulong __clsan_local_granule_bits(void);  // The rewriter supplies it.
#define __CLSAN_LOCAL_GRANULE_BITS (uint)__clsan_local_granule_bits()
#define __CLSAN_GROUP_FENCE CLK_GLOBAL_MEM_FENCE
// Intel's CPU driver has that function only for modules that were made from OpenCL C 2.0 or later.
#define get_enqueued_local_size(axis) \
  (get_group_id(axis) == 0 ? get_local_size(axis) : (get_global_id(axis) - get_global_offset(axis) - get_local_id(axis)) / get_group_id(axis))
#include "emitters/shadows.cl"
#include "emitters/races.cl"
#include "emitters/nan.cl"
#endif

__CLSAN_INLINE __clsan_region region_of(POINTER) {
  __clsan_region region = {address - offset, readable, writable, id};
#if __CLSAN_DETECTS
  region = __clsan_shadowed(region, (ulong4)(watched_from, watched_bytes, cells, ~0UL), 0);
#endif
  return region;
}

EXPORT void __clsan_spirv_begin(CONTEXT, __global uint* book, ulong launch, __private __clsan_region* regions) {
  context->__log = book;
  context->__launch = launch;
  context->__count = 0;
  context->__regions = regions;
#if __CLSAN_DETECTS
  context->__has_group_shadow = context->__was_given_nan = false;
  context->__unfenced[0] = context->__unfenced[1] = context->__waits = context->__acquired = context->__lockstep = 0;
  __clsan_begin(context);
#endif
}

EXPORT void __clsan_spirv_list(CONTEXT, POINTER) { context->__regions[context->__count++] = REGION; }

// The access starts `further` bytes after the pointer, which is a multiple of the alignment. Where `looks_up` is not
// set, no call is left that could take the context's address.
EXPORT bool __clsan_spirv_allows(CONTEXT, ulong site, POINTER, ulong further, ulong size, ulong mode, ulong space,
                                 ulong alignment, ulong checks, ulong looks_up) {
  __clsan_region region = REGION;
  bool tests_bounds = checks & __clsan_checks_bounds, tests_alignment = (checks & __clsan_checks_alignment) && alignment > 1;
  if (size == 0) return true;
  if (looks_up) {
    return (!tests_bounds || __clsan_allows(context, site, region, region.__start, offset + further, __clsan_least(size, ~0U), mode, space)) &&
           (!tests_alignment || __clsan_allows_address(context, site, region, address, further, size, mode, space, alignment));
  }
  bool fits = !tests_bounds || __clsan_fits(offset + further, size, __clsan_limit(region, mode));
  if (__builtin_expect(fits && (!tests_alignment || __clsan_is_aligned(region, address, space, alignment)), 1)) return true;
  __clsan_report(context, site, id, fits ? mode | __clsan_misaligned | alignment << __clsan_alignment_bit : mode,
                 __clsan_least(size, ~0U), offset + further);
  return false;
}

// How many elements of an asynchronous copy may be made.
EXPORT ulong __clsan_spirv_room(CONTEXT, ulong site, POINTER, ulong size, ulong mode, ulong space, ulong count, ulong stride) {
  return __clsan_least(__clsan_clip(context, site, REGION, address, 0, size, mode, space, count, stride),
                       __clsan_count_if_aligned(context, site, REGION, address, 0, size, mode, space, size, count));
}

EXPORT ulong __clsan_spirv_global_id(ulong axis) { return __CLSAN_GLOBAL_ID(axis); }

EXPORT ulong __clsan_spirv_least(ulong a, ulong b) { return __clsan_least(a, b); }

EXPORT ulong __clsan_spirv_pixel_at(ulong bits, ulong limit, ulong sampler_mode) {
  return (uint)__clsan_pixel_at(as_float((uint)bits), limit, sampler_mode);
}

EXPORT bool __clsan_spirv_allows_pixel(CONTEXT, ulong site, ulong id, ulong mode, ulong sampler_mode, ulong x, ulong width,
                                       ulong y, ulong height, ulong z, ulong depth) {
  return !(sampler_mode & __clsan_sampler_has_no_addressing) ||
         __clsan_allows_pixel(context, site, __clsan_make(0, 0, id), mode, x, width, y, height, z, depth);
}

#if __CLSAN_DETECTS
// These are SPIR-V's numbers.
enum { kWorkGroupScope = 2, kLocalMemory = 0x100, kGlobalMemory = 0x200 };

EXPORT void __clsan_spirv_clear_group_shadow(CONTEXT, ulong4 layout, ulong watchers, __global ulong* shadows) {
  __clsan_clear_group_shadow(context, layout, watchers, shadows);
  barrier(__CLSAN_GROUP_FENCE);
}

EXPORT void __clsan_spirv_begin_races(CONTEXT, ulong watchers, __global ulong* cells, ulong uses_atomic_results) {
  __clsan_begin_races(context, watchers, cells, uses_atomic_results, get_num_groups(0) * get_num_groups(1) * get_num_groups(2));
}

EXPORT void __clsan_spirv_acquire(CONTEXT, ulong reach) { context->__acquired |= reach; }

EXPORT void __clsan_spirv_pass_sub_group(CONTEXT) { context->__lockstep = get_max_sub_group_size(); }

EXPORT void __clsan_spirv_pass_group(CONTEXT, ulong scope, ulong semantics) {
  __clsan_pass_barrier(context, scope > kWorkGroupScope ? 0 : (semantics & kLocalMemory ? CLK_LOCAL_MEM_FENCE : 0) | (semantics & kGlobalMemory ? CLK_GLOBAL_MEM_FENCE : 0));
}

// The whole group has entered a copy's elements in the shadows.
EXPORT void __clsan_spirv_begin_wait(CONTEXT) {
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  ++context->__waits;
}

EXPORT ulong __clsan_spirv_hash(ulong hash, ulong bits) { return __clsan_hash(hash, bits); }

#define DEFINE_WATCH(kind)                                                                                            \
  EXPORT void __clsan_spirv_watch_##kind(CONTEXT, ulong site, POINTER, ulong further, ulong size, ulong mode,         \
                                         ulong space, ulong looks_up, ulong hash) {                                   \
    __clsan_region region = REGION;                                                                                   \
    uint what = __clsan_by_one | __clsan_cell_##kind | (uint)hash >> __clsan_cell_extra_bit << __clsan_cell_extra_bit; \
    if (size == 0) return;                                                                                            \
    if (looks_up) __clsan_watch(context, site, region, region.__start, offset + further, size, mode, space, what);    \
    else __clsan_enter(context, site, __CLSAN_CELLS_OF(region), offset + further, size, space, what);                 \
  }
DEFINE_WATCH(load)
DEFINE_WATCH(store)
DEFINE_WATCH(update)
DEFINE_WATCH(atomic)

EXPORT void __clsan_spirv_watch_copy(CONTEXT, ulong site, POINTER, ulong size, ulong mode, ulong space, ulong count, ulong stride) {
  __clsan_watch_copy(context, site, REGION, address, 0, size, mode, space, count, stride);
}

EXPORT bool __clsan_spirv_is_nan(ulong bits, ulong size) { return __clsan_is_nan(bits, size); }

EXPORT void __clsan_spirv_give(CONTEXT, ulong is_nan) { context->__was_given_nan |= is_nan != 0; }

EXPORT void __clsan_spirv_share(CONTEXT) { __clsan_share(context); }

__CLSAN_COLD void look_up_nan(CONTEXT, uint site, ulong base, ulong id, ulong offset, uint space, bool is_nan) {
  if (is_nan) __clsan_stores_nan(context, site, __clsan_make(base, 0, id), base, offset, 1, __clsan_writes, space, true);
}

EXPORT void __clsan_spirv_judge_nan(CONTEXT, ulong site, POINTER, ulong further, ulong space, ulong looks_up, ulong is_nan) {
  if (looks_up) look_up_nan(context, site, address - offset, id, offset + further, space, is_nan);
  else __clsan_judge_nan(context, site, id, offset + further, space, is_nan);
}
#endif
