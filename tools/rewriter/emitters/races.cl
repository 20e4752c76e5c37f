// Data races. Each granule of memory has a cell, which stands for all accesses that a later one can race with. It is
// changed by one comparing exchange, since a work-item that waited for a lock might wait for ever.
//
// A cell's high half is a stamp: the epoch, the group and the work-item. An epoch ends at a barrier that fences this
// memory. Within a group a later epoch is ordered, and between groups nothing is.

#ifdef cl_khr_int64_base_atomics
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#define __CLSAN_EXCHANGE atom_cmpxchg
#else
#define __CLSAN_EXCHANGE(cell, old, next) (old)  // The host then watches nothing.
#endif

// The low half.
enum {
  __clsan_cell_load, __clsan_cell_atomic, __clsan_cell_store, __clsan_cell_update,
  __clsan_cell_kind = 3,
  // Who has made such an access. Zero in an empty cell.
  __clsan_by_one = 4, __clsan_by_group = 8, __clsan_by_groups = 12,
  __clsan_cell_barriers_bit = 4,  // How many that are no fence for it came before it in its epoch, up to three.
  __clsan_cell_tag_bit = 6,
  // For a store, a hash of its value: the other store may not have reached memory yet. For a load or an atomic, the tag of
  // an access of another kind that its own group has made before, which only other groups race with. For what
  // a copy writes, how many waits came before it, plus one: no barrier orders it until the next.
  __clsan_cell_extra_bit = 19,
};

__CLSAN_HOOK void __clsan_begin_races(__private __clsan_context* context, uint watchers, __global ulong* cells,
                                      bool uses_atomic_results, ulong groups) {
  uint local_bits = 32 - clz((uint)(__clsan_full_size(context, 0) * __clsan_full_size(context, 1) * __clsan_full_size(context, 2) - 1));
  uint id_bits = local_bits + 64 - clz(groups - 1);
  context->__cells = cells;
  context->__id_bits[0] = id_bits < 31 ? id_bits : 31;
  context->__id_bits[1] = local_bits;
  context->__stamps[0] = (uint)__clsan_group_number(context) << local_bits | __clsan_local_number(context);
  context->__stamps[1] = __clsan_local_number(context);
  context->__watches[0] = __clsan_group_number(context) >> (31 - local_bits) == 0;
  context->__watches[1] = context->__has_group_shadow && (watchers & __clsan_detects_races);
  context->__uses_atomic_results = uses_atomic_results;
  if (!context->__watches[0]) __clsan_doubt(context->__log, __clsan_doubt_epochs);
}

__CLSAN_INLINE void __clsan_count_barrier(__private __clsan_context* context, uint space, bool is_fence) {
  context->__unfenced[space] = is_fence ? 0 : context->__unfenced[space] + (context->__unfenced[space] < 3);
  if (!is_fence) return;
  uint step = 1U << context->__id_bits[space];
  context->__stamps[space] += step;
  if (context->__stamps[space] >= step) return;
  context->__watches[space] = false;
  __clsan_doubt(context->__log, __clsan_doubt_epochs);
}

__CLSAN_HOOK void __clsan_pass_barrier(__private __clsan_context* context, uint flags) {
  __clsan_count_barrier(context, 0, flags & CLK_GLOBAL_MEM_FENCE);
  __clsan_count_barrier(context, 1, flags & CLK_LOCAL_MEM_FENCE);
}

// What the cell becomes after an access. If the two race, `rival` is the cell as it was, with the tag of the access to blame.
__CLSAN_INLINE ulong __clsan_next_cell(ulong cell, ulong access, uint local_bits, uint id_bits, uint waits, __private ulong* rival) {
  uint low = cell, kind = access & __clsan_cell_kind, was = low & __clsan_cell_kind, spread = low & __clsan_by_groups;
  if (spread == 0) return access;
  uint ids = (1U << id_bits) - 1, difference = (cell ^ access) >> 32, extra = low >> __clsan_cell_extra_bit;
  bool in_group = spread != __clsan_by_groups && (difference & ids) >> local_bits == 0;
  bool is_own = difference == 0 && spread == __clsan_by_one && (access & __clsan_by_groups) == __clsan_by_one;
  bool is_under_way = was == __clsan_cell_update && spread == __clsan_by_group && extra == waits + 1;
  if (is_own || (in_group && difference >> id_bits != 0 && !is_under_way)) {
    if (kind >= __clsan_cell_store) return access;
    if (is_own && (was == kind || was >= __clsan_cell_store)) return cell;
    uint earlier = id_bits == local_bits ? 0 : was == kind ? extra : low >> __clsan_cell_tag_bit & __clsan_tags;
    return access | earlier << __clsan_cell_extra_bit;
  }
  // It may be one of those that have stored the same value.
  if (kind == __clsan_cell_load && was == __clsan_cell_store && (spread == __clsan_by_groups || (spread == __clsan_by_group && in_group))) return cell;
  if (was != kind || kind == __clsan_cell_update || (kind == __clsan_cell_store && extra != (uint)access >> __clsan_cell_extra_bit)) {
    *rival = cell;
    return access;
  }
  if (kind != __clsan_cell_store && !in_group && extra != 0) {
    // With no spread, to say that the work-item is not the one that made this access.
    *rival = cell >> 32 << 32 | extra << __clsan_cell_tag_bit | __clsan_cell_update;
    return cell;
  }
  uint wider = in_group ? __clsan_by_group : __clsan_by_groups;
  if (spread == wider) return cell;
  // A report can name the one that is kept unless that goes on to store, which is mostly the lower one.
  ulong kept = ((uint)(access >> 32) & ids) > ((uint)(cell >> 32) & ids) ? access | extra << __clsan_cell_extra_bit : cell;
  return (kept & ~(ulong)__clsan_by_groups) | wider;
}

#define __CLSAN_DEFINE_ENTER(name, space)                                                                          \
  __CLSAN_COLD ulong name(volatile space ulong* place, ulong cell, ulong access, uint local_bits, uint id_bits, uint waits) { \
    for (;;) {                                                                                                     \
      ulong rival = 0, next = __clsan_next_cell(cell, access, local_bits, id_bits, waits, &rival);                 \
      ulong seen = next == cell ? cell : __CLSAN_EXCHANGE(place, cell, next);                                      \
      if (seen == cell || rival != 0) return rival;                                                                \
      cell = seen;                                                                                                 \
    }                                                                                                              \
  }
__CLSAN_DEFINE_ENTER(__clsan_enter_global, __global)
__CLSAN_DEFINE_ENTER(__clsan_enter_local, __CLSAN_GROUP_SPACE)

// The mode of the entry, or zero if something that epochs do not show may order the two.
__CLSAN_COLD uint __clsan_judge_race(__global uint* book, ulong rival, ulong access, uint local_bits, uint id_bits, uint acquired,
                                     uint lockstep, bool uses_atomic_results) {
  uint difference = (uint)((rival ^ access) >> 32) & ((1U << id_bits) - 1), spread = rival & __clsan_by_groups;
  // The one that the cell has kept may be in order with this one.
  bool is_innocent = difference >> local_bits == 0 && (difference == 0 || (rival ^ access) >> 32 >> id_bits != 0);
  bool in_group = difference >> local_bits == 0 && !(is_innocent && spread == __clsan_by_groups);
  // A loop round a comparing exchange starts from a plain load.
  bool is_guess = uses_atomic_results && ((rival | access) & __clsan_cell_kind) == __clsan_cell_atomic;
  if (is_guess || acquired > (in_group ? 0 : 1) || (in_group && difference < lockstep)) {
    __clsan_doubt(book, is_guess || acquired ? __clsan_doubt_atomics : __clsan_doubt_sub_groups);
    return 0;
  }
  return __CLSAN_EVENT(__clsan_event_race, (uint)rival >> __clsan_cell_tag_bit & __clsan_tags) |
         (!in_group ? __clsan_race_spans_groups : (rival ^ access) >> __clsan_cell_barriers_bit & 3 ? __clsan_race_spans_barrier : 0) |
         (spread == 0 || is_innocent ? __clsan_race_lacks_work_item : 0);
}

#define __CLSAN_CELLS_OF(region) region.__id, region.__watched_from, region.__watched_bytes, region.__first_cell, region.__granule_bits
#define __CLSAN_CELLS ulong id, ulong watched_from, ulong watched_bytes, ulong first_cell, uint granule_bits

// `what` is the low half of the cell, less the site and the barriers.
__CLSAN_HOOK void __clsan_enter(__private __clsan_context* context, uint site, __CLSAN_CELLS, ulong offset, uint size, uint space, uint what) {
#ifndef cl_khr_int64_base_atomics
  return;
#endif
  bool is_local = __clsan_is_local(id, space);
  ulong at = is_local ? (uint)(offset + (id >> __clsan_place_bit)) : offset - watched_from;
  if (is_local ? !context->__watches[1] : space == 1 || !context->__watches[0] || at >= watched_bytes) return;
  uint bits = is_local ? __CLSAN_LOCAL_GRANULE_BITS : granule_bits;
  // A load may cover a part of a granule, but a store that did would race with its neighbours.
  if ((what & __clsan_cell_kind) != __clsan_cell_load && ((at | size) & ((1 << bits) - 1))) return;
  ulong end = is_local ? at + size : __clsan_least(at + size, watched_bytes);
  uint local_bits = context->__id_bits[1], id_bits = is_local ? local_bits : context->__id_bits[0];
  uint stamp = is_local ? context->__stamps[1] : context->__stamps[0], kind = what & __clsan_cell_kind;
  ulong access = (ulong)stamp << 32 | what | __CLSAN_TAG(site) << __clsan_cell_tag_bit | (is_local ? context->__unfenced[1] : context->__unfenced[0]) << __clsan_cell_barriers_bit;
  uint count = ((end - 1) >> bits) - (at >> bits) + 1;
#pragma unroll 1
  for (uint i = 0; i < count; ++i) {
    volatile __CLSAN_GROUP_SPACE ulong* near = (__CLSAN_GROUP_SPACE ulong*)(context->__group_shadow + __clsan_ballot_bytes) + ((uint)(at >> bits) + i);
    volatile __global ulong* far = context->__cells + first_cell + (at >> bits) + i;
    ulong cell = is_local ? *near : *far;
    uint state = cell & (__clsan_by_groups | __clsan_cell_kind);
    if (kind < __clsan_cell_store && ((state == (kind | __clsan_by_group) && ((uint)(cell >> 32) ^ stamp) >> local_bits == 0) ||
                                      (!is_local && state == (kind | __clsan_by_groups)))) continue;
    ulong rival = is_local ? __clsan_enter_local(near, cell, access, local_bits, id_bits, context->__waits) : __clsan_enter_global(far, cell, access, local_bits, id_bits, context->__waits);
    if (__builtin_expect(rival == 0, 1)) continue;
    uint event = __clsan_judge_race(context->__log, rival, access, local_bits, id_bits, context->__acquired, context->__lockstep,
                                    context->__uses_atomic_results);
    if (event == 0) continue;
    __global uint* sizes = context->__log + __clsan_log_local_size;
    sizes[0] = __clsan_full_size(context, 0), sizes[1] = __clsan_full_size(context, 1), sizes[2] = __clsan_full_size(context, 2);
    uint other = ((uint)(rival >> 32) & ((1U << id_bits) - 1)) | (is_local ? (uint)__clsan_group_number(context) << local_bits : 0);
    __clsan_report(context, site, id, event, other, i == 0 ? offset : offset + (((at >> bits) + i) << bits) - at);
    return;
  }
}

__CLSAN_INLINE void __clsan_watch(__private __clsan_context* context, uint site, __clsan_region region, ulong base, ulong offset,
                                  uint size, uint mode, uint space, uint what) {
  __CLSAN_LOCATE;
  __clsan_enter(context, site, __CLSAN_CELLS_OF(region), offset, size, space, what);
}

__CLSAN_INLINE uint __clsan_hash(uint hash, ulong bits) { return (hash * 0x2C1B3C6DU + (uint)bits + (uint)(bits >> 32) * 0x297A2D39U) * 0x9E3779B1U; }

// An asynchronous copy is the whole group's access. Each work-item enters some of its elements.
__CLSAN_HOOK void __clsan_enter_copy(__private __clsan_context* context, uint site, __CLSAN_CELLS, ulong offset, uint size, uint space,
                                     uint kind, ulong count, ulong stride) {
  uint what = kind | (__clsan_group_size(context) == 1 ? __clsan_by_one : __clsan_by_group);
  if (kind == __clsan_cell_update && context->__waits < __clsan_tags) what |= (context->__waits + 1) << __clsan_cell_extra_bit;
  for (ulong i = __clsan_local_number(context); i < count; i += __clsan_group_size(context)) {
    __clsan_enter(context, site, id, watched_from, watched_bytes, first_cell, granule_bits, offset + i * stride * size, size, space, what);
  }
}

__CLSAN_INLINE void __clsan_watch_copy(__private __clsan_context* context, uint site, __clsan_region region, ulong base, ulong offset,
                                       uint size, uint mode, uint space, ulong count, ulong stride) {
  __CLSAN_LOCATE;
  __clsan_enter_copy(context, site, __CLSAN_CELLS_OF(region), offset, size, space, mode == __clsan_reads ? __clsan_cell_load : __clsan_cell_update,
                     count, stride);
}
