#pragma once

#include <absl/container/inlined_vector.h>

#include <array>

#include "core/footprint.h"
#include "core/ledger/records.h"

namespace clsan {

struct Range {
  Range(cl_uint dimensions, const size_t* offset, const size_t* global, const size_t* local);

  size_t WorkItems() const { return global[0] * global[1] * global[2]; }
  // The work-items that it would have with no offset and the same last one.
  size_t Reach() const { return (offset[0] + global[0]) * (offset[1] + global[1]) * (offset[2] + global[2]); }
  // "64 x 8".
  std::string DescribeSizes(const std::array<size_t, 3>& sizes) const;
  // "global size 1024, local size 64".
  std::string Describe() const;
  // The default one calls memcmp for each array.
  bool operator==(const Range& other) const {
    size_t differences = dimensions ^ other.dimensions;
    for (size_t i = 0; i < global.size(); ++i)
      differences |= (offset[i] ^ other.offset[i]) | (global[i] ^ other.global[i]) | (local[i] ^ other.local[i]);
    return differences == 0;
  }

  cl_uint dimensions;
  std::array<size_t, 3> offset{};
  std::array<size_t, 3> global{1, 1, 1};
  std::array<size_t, 3> local{};  // Zeros if left to the driver.
};

// What may differ between the repeats of a launch.
struct LaunchShape {
  LaunchShape(const Kernel& kernel, const Range& range, uint64_t digest)
      : range(range), digest(digest), values(kernel.arguments.size()) {
    TakeValues(kernel);
  }

  void TakeValues(const Kernel& kernel) {
    ArgumentValue* value = values.data();
    for (const Argument& argument : kernel.arguments) *value++ = argument.value;
  }

  // Of its local arguments.
  uint64_t LocalBytes() const;

  Range range;
  uint64_t digest = 0;
  uint64_t last_number = 0;  // On its queue, once another shape has followed it.
  absl::InlinedVector<ArgumentValue, 4> values;

  // Under the Lock. Null or empty if they are not known.
  mutable std::shared_ptr<const Footprints> footprints;
  mutable std::optional<Skip> survey_gap;  // Set once the surveyor has been asked.
};

// A launch, or a run of its repeats, as it was enqueued. The program goes on to change the kernel's arguments.
struct LaunchRecord : RefCounted {
  LaunchRecord(const Kernel& launched, StackId site, const Range& range, uint64_t digest);

  // For the last shape: `argument 1 "n": 1024`.
  std::vector<std::string> DescribeArguments() const;
  // For one of its shapes.
  NamedLaunch Named(const LaunchShape& shape) const;
  NamedLaunch Named() const { return Named(shapes.back()); }

  Ref<const KernelInfo> kernel;
  Ref<Surveyor> surveyor;  // Null if there is no source.
  Ref<Context> context;
  StackId site;
  absl::InlinedVector<Ref<Object>, 4> objects;  // By argument.
  absl::InlinedVector<LaunchShape, 1> shapes;   // Oldest first, and never none.
  // As NamedLaunch has them, once the driver has accepted it. Repeats have none.
  uint64_t number = 0;
  uint64_t kernel_number = 0;
  uint64_t last_lost_number = 0;  // Of the repeats whose shapes were not kept.
};

}  // namespace clsan
