#pragma once

// What a driver needs, and what can be seen on it. X(type, key, careful value, words, help). The words name the type's
// values in order. Each entry is also an option, driver_KEY.
// clang-format off
#define CLSAN_PROFILE_LIST(X) \
  X(bool, padding, false, "off|on", "Buffers may be sub-buffers of padded ones") \
  X(bool, padding_across_devices, false, "off|on", "Also in a context of several devices") \
  X(bool, front_bands, false, "off|on", "A band may lie before a buffer's start") \
  X(Overruns, overruns, Overruns::kUnknown, "unknown|dropped|land|probe", "What becomes of a write past a sub-buffer") \
  X(Images, images_over_sub_buffers, Images::kFail, "fail|alias|copy|work|probe", "How images over padded buffers fare") \
  X(Maps, maps, Maps::kUnknown, "unknown|in-place|copies", "What a mapped pointer points to") \
  X(bool, null_probe, false, "off|on", "Setting a kernel argument to null safely tells if it is a buffer") \
  X(bool, copies_via_parent, false, "off|on", "Rectangle and image copies must name the padded buffer") \
  X(bool, parent_window, false, "off|on", "A padded buffer must be reached through a sub-buffer over all of it") \
  X(bool, ordered_release, true, "off|on", "A sub-buffer must outlive those that lie inside it") \
  X(bool, marker_waits, true, "off|on", "clFinish and blocking calls may return before flushed commands end") \
  X(bool, reads_move_shared_usm, true, "off|on", "Reading shared USM with a command takes it from the host") \
  X(bool, votes_inside_loops, true, "off|on", "A barrier may come before a branch round another, inside a loop") \
  X(bool, stale_global_ids, false, "off|on", "A branch round a barrier may leave the first work-item with a wrong global id") \
  X(bool, shadows, true, "off|on", "Kernels with shadow memory compile in a bearable time")
// clang-format on
