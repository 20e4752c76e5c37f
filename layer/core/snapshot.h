#pragma once

#include <sys/uio.h>

#include "core/command.h"

namespace clsan {

// A copy of the program's memory, or of a sample of it, to compare with later.
class Snapshot {
 public:
  // All of it, or its next window, if `site` is new or there is time; else a few pieces, if there is time for those.
  // `object` is what it is uploaded to or mapped from, or null.
  static Snapshot Take(Lock& lock, const HostRegion& region, StackId site, Memory* object);

  bool Empty() const { return bytes_.empty(); }
  bool IsWhole() const { return whole_; }

  // What has changed, by offset in the region. Memory that has since been unmapped shows no change.
  std::optional<Damage> Changes() const;

 private:
  bool Read(std::vector<uint8_t>& to) const;

  uintptr_t start_ = 0;
  std::vector<iovec> pieces_;
  std::vector<uint8_t> bytes_;
  bool whole_ = false;
};

}  // namespace clsan
