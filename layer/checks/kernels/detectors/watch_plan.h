#pragma once

#include "checks/kernels/checked_program.h"
#include "checks/kernels/proof/prover.h"

namespace clsan::kernels {

// Those of `detect`, as fault_buffer_layout.h has them.
int ChosenDetectors();

// What the detectors need to know of a kernel's sites, whatever the launch.
struct SiteSummary {
  SiteSummary(const CheckedProgram& program, const Units& units, const Rewritten& unit, const KernelDescription& kernel,
              bool is_whole_copy);

  int compiled_detectors;
  int detectors;  // Those that can follow the kernel.
  std::vector<std::string> omissions;
  std::vector<uint32_t> local_sites;
  std::vector<uint32_t> global_sites;
  // The largest that no store divides.
  uint64_t local_granule;
  uint64_t global_granule;
  bool may_store_nan = false;
  bool has_bare_variables = false;  // That are declared without a value.
  bool has_group_shadows = true;
  bool may_have_local_shadows;  // In local memory itself. That takes a copy of its own, built from source.
  uint64_t device_local_bytes;
};

// What one launch must watch. Empty if the detectors are off.
struct WatchPlan {
  // A pointer to global or constant memory. Extents count within its root.
  struct Argument {
    uint32_t index = 0;
    Memory* memory = nullptr;  // Null unless it is known.
    Extent reads{};
    Extent writes{};
    uint64_t granule = 0;  // Zero unless it may race.
    bool needs_definedness = false;
  };

  // Not under the Lock.
  static WatchPlan Of(const Kernel& kernel, const Rewritten& unit, const KernelDescription& description,
                      const SiteSummary& summary, const proof::Verdict& verdict);

  bool needs_copy = false;
  proof::Checks checks{};
  std::string macros{};  // That shadows.cl leaves to the host.
  int local_granule_bits = 0;
  std::vector<Argument> arguments{};
  int detectors = 0;
  bool has_shadow_parameters = false;
  uint64_t local_bytes = 0;
  uint64_t group_shadow_bytes = 0;  // Zero if there is none.
  bool is_group_shadow_local = false;
};

// Whether the host can list the bytes that are written.
bool AreRuns(const Touches& writes);

// Where a local argument lies in a group's shadow. For one past the last, where all end.
uint64_t PlaceOfLocalArgument(const Kernel& kernel, const KernelDescription& description, uint32_t index);

}  // namespace clsan::kernels
