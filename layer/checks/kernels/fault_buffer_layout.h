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
  __clsan_is_placed_bit,  // It lies where it would in the original kernel.

  __clsan_reads = 1,
  __clsan_writes = 2,
  __clsan_misaligned = 4,  // In an entry's mode, which then has the alignment needed from this bit on:
  __clsan_alignment_bit = 8,

  // Each site has a constant, with a bit for each check that is made there.
  __clsan_checks_bounds = 1,
  __clsan_checks_alignment = 2,
  __clsan_checks_all = 3,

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
  __clsan_log_slots,
  __clsan_most_slots = 32,
  __clsan_log_allocations = (__clsan_log_slots + __clsan_most_slots * __clsan_slot_words + 7) / 8 * 8,
};

// NOLINTEND(readability-identifier-naming)
