#pragma once

#include "core/padding/pattern.h"
#include "core/snapshot.h"

// What the host does through a map: writes next to it, and writes to one that is for reading.
namespace clsan::maps {

// Of a root. These count what may have written beside its open maps.
struct Disturbances {
  uint64_t of_contents = 0;
  uint64_t of_bands = 0;
};

// Of a mapping.
struct MapWatch {
  Layout layout;
  std::array<std::vector<uint8_t>, 2> before;  // By side, unless that was a band's pattern.
  bool watching = false;
  bool disturbed = false;        // Something else may have written the inner margins or the contents,
  bool bands_disturbed = false;  // or the bands too.
  Disturbances at_start;
  Snapshot contents;
  SkipSet skips;  // Noted when it ends.
};

// Decides what to watch of a map of part of a buffer, or of coarse SVM.
void PlanMargins(Lock& lock, Mapping& mapping);

// The program now knows the map to be ready.
void StartWatching(Lock& lock, Mapping& mapping, bool is_only_map);

// Reports what the host did.
void JudgeMap(Call& call, Mapping& mapping);

// The host has had a pointer next to the bands; `unwatched` if what it did with that was not checked.
void SuspectHost(const Memory& root, bool unwatched);

}  // namespace clsan::maps
