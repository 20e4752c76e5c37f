#pragma once

#include "host/snapshot.h"
#include "runtime/unchecked.h"

namespace clsan {

// One open map. It is in the ledger, so one that is never unmapped is a leak.
struct Mapping : Object {
  // Memory next to the mapped region, which the host must leave alone.
  struct Margin {
    size_t size = 0;
    bool is_band = false;
    std::span<const uint8_t> pattern{};  // Of a band.
    std::vector<uint8_t> before{};       // Unless that was the pattern.
  };

  Mapping(Memory& memory, cl_map_flags flags);
  Memory& Target() const { return static_cast<Memory&>(*owner); }
  bool Writes() const { return flags != CL_MAP_READ; }
  Extent HostRange() const {
    return {reinterpret_cast<uintptr_t>(pointer), reinterpret_cast<uintptr_t>(pointer) + size + image_bytes};
  }
  void Describe(Finding& finding) const override {
    finding.names.emplace_back(Writes() ? "for writing" : "for reading");
  }

  void Bury() override { skips.Note(); }

  cl_map_flags flags;
  size_t offset = 0;
  size_t image_bytes = 0;      // From its first pixel to its last. The size of an image's map stays zero.
  uint8_t* pointer = nullptr;  // The program's.
  Ticket ticket;

  Margin front;
  Margin back;
  bool through_parent = false;  // The driver maps the margins too, from the padded parent.
  bool by_hand = false;         // It maps them for reading, and clsan writes the region back.
  bool fills_bands = false;
  bool watching = false;
  bool disturbed = false;        // Something else may have written the inner margins or the contents,
  bool bands_disturbed = false;  // or the bands too.
  host::Snapshot contents;
  SkipSet skips;  // Noted when it ends.
};

namespace host {

// Decides what to watch of a map of part of a buffer, or of coarse SVM.
void PlanMargins(Lock& lock, Mapping& mapping);

// The driver has accepted the map.
void OpenMap(Lock& lock, const Ref<Mapping>& mapping);

// Starts to watch the maps that the program now knows to be ready. Call it before the program can act on that.
void WatchReadyMaps(Lock& lock);

// Takes a map off its object, and reports what the host did to it. Null if there is none at `pointer`; `refused` then
// says whether that has been reported.
Ref<Mapping> CloseMap(Lock& lock, Call& call, Memory& memory, const void* pointer, bool& refused);

// Adds a finding for each open map that the command conflicts with.
void CheckAgainstMaps(Lock& lock, Submission& submission, std::vector<Finding>& findings);

}  // namespace host

}  // namespace clsan
