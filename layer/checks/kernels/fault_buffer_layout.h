#pragma once

// What a checked kernel and the host share. This file is C++, and also the start of each rewritten source.
// NOLINTBEGIN(readability-identifier-naming): in a kernel, names must keep clear of the user's

enum {
  // A region is four 64-bit words: where it starts, the bytes that may be read, the bytes that may be written, and its
  // id.
  __clsan_unknown_region = 0,  // It is looked up by address.
  __clsan_null_region,
  __clsan_unlimited_region,
  __clsan_first_argument,             // Plus the argument's index.
  __clsan_first_allocation = 0x8000,  // Plus its place in the fault buffer's list.
  __clsan_first_variable = 0x200000,

  // Above the id. For a kernel's argument, the host gives the distance from the region's start to the pointer.
  __clsan_is_local_bit = 32,
  __clsan_is_distance_bit,
  __clsan_is_placed_bit,   // It lies where it would in the original kernel.
  __clsan_place_bit = 36,  // From here on: where it starts in the group's local memory, as its shadow lays that out.

  __clsan_reads = 1,
  __clsan_writes = 2,
  __clsan_misaligned = 4,  // In an entry's mode, which then has the alignment needed from this bit on:
  __clsan_alignment_bit = 8,

  // What a detector has seen is in an entry's mode too, with the tag of a second site. Size and offset then hold:
  __clsan_event_bit = 3,
  __clsan_event_race = 1,  // The number of the other work-item, and the offset.
  __clsan_event_arrival,   // Nothing. The site is the barrier, and the second one the condition.
  __clsan_event_absence,   // Likewise.
  __clsan_event_use,       // Nothing, and the origin of an undefined value.
  __clsan_event_copy,      // The offset to which such a value was stored, and its origin.
  __clsan_event_nan,       // Nothing, and the offset.
  __clsan_event_mask = 7,
  __clsan_race_spans_groups = 1 << 6,
  __clsan_race_spans_barrier = 1 << 7,
  __clsan_race_lacks_work_item = 1 << 8,  // The number has only the right group.
  __clsan_group_was_stopped = 1 << 6,
  __clsan_tag_bit = 16,
  __clsan_tags = 8191,  // A site's tag is its id modulo this, plus one.

  // An origin says in 64 bits which load gave an undefined value. Its lowest bit is set once that has been computed
  // with.
  __clsan_origin_tag_bit = 1,
  __clsan_origin_region_bit = 14,  // The id modulo __clsan_origin_regions, plus that number for a variable.
  __clsan_origin_regions = 512,
  __clsan_origin_length_bit = 24,  // Of the first run of undefined bytes, less one.
  __clsan_origin_offset_bit = 30,
  __clsan_widest_taint = 64,  // In bytes. A wider value counts as defined.

  __clsan_detects_races = 1,
  __clsan_detects_uninitialized = 2,
  __clsan_detects_nan = 4,
  __clsan_detects_with_shadows = __clsan_detects_races | __clsan_detects_uninitialized,

  // A group's shadow has the ballots, a cell for each granule of its local memory, and a byte for each byte.
  __clsan_ballot_bytes = 32,
  __clsan_cell_bytes = 8,
  __clsan_largest_granule = 16,

  // Each site has a constant, with a bit for each check that is made there.
  __clsan_checks_bounds = 1,
  __clsan_checks_alignment = 2,
  __clsan_checks_races = 4,
  __clsan_checks_definedness = 8,
  __clsan_checks_all = 15,

  // A sampler's region has its mode for a size.
  __clsan_sampler_has_no_addressing = 1,
  __clsan_sampler_is_normalized = 2,

  // One bad access, in 32-bit words. For an image, the offset holds two coordinates and the size the third.
  __clsan_entry_site = 0,
  __clsan_entry_region,
  __clsan_entry_mode,
  __clsan_entry_size,
  __clsan_entry_offset,
  __clsan_entry_work_item = __clsan_entry_offset + 2,
  __clsan_entry_words = __clsan_entry_work_item + 3,

  // The bad accesses of one site to one region. Each work-item that is lower than all before it adds an entry, so no
  // entry has two writers.
  __clsan_slot_key = 0,
  __clsan_slot_hits,
  __clsan_slot_lowest = __clsan_slot_hits + 2,  // Inverted.
  __clsan_slot_first_launch,                    // Likewise.
  __clsan_slot_last_launch,
  __clsan_slot_launches,
  __clsan_slot_reach,  // The end of the farthest access.
  __clsan_slot_entry_count,
  __clsan_slot_entries,
  __clsan_most_entries = 12,
  __clsan_slot_words = __clsan_slot_entries + __clsan_most_entries * __clsan_entry_words,

  // The fault buffer. It starts as zeros, but for its list of the regions of SVM and USM, sorted by address.
  __clsan_log_untraced = 0,
  __clsan_log_overflowed,
  __clsan_log_allocation_count,
  __clsan_log_doubts,     // The bits below.
  __clsan_log_given_nan,  // The first launch that shared a NaN among its work-items, inverted.
  __clsan_log_local_size,
  __clsan_log_slots = __clsan_log_local_size + 3,
  __clsan_most_slots = 32,
  __clsan_log_allocations = (__clsan_log_slots + __clsan_most_slots * __clsan_slot_words + 7) / 8 * 8,

  __clsan_doubt_atomics = 1,
  __clsan_doubt_sub_groups = 2,
  __clsan_doubt_epochs = 4,
  __clsan_doubt_split = 8,
};

// NOLINTEND(readability-identifier-naming)
