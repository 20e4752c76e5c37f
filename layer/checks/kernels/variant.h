#pragma once

#include "checks/kernels/checked_program.h"
#include "checks/kernels/proof/prover.h"

namespace clsan::kernels {

// Which copy to build.
struct Recipe {
  bool Covers(const Recipe& other) const;

  std::string_view name{};                    // Of the kernel that it is first built for.
  const KernelDescription* kernel = nullptr;  // The only one that it has. Null for all.
  std::optional<proof::Checks> checks{};      // Empty for all.
  RequiredSizes sizes{};
  std::string macros{};        // Of the detectors.
  int local_granule_bits = 0;  // The only one of those that SPIR-V takes.
};

// A checked copy, as the driver has built it. The program never sees it: all queries go to the original.
struct Variant {
  // Not under the Lock.
  Variant(CheckedProgram& original, Recipe recipe);
  Variant(const Variant&) = delete;
  Variant& operator=(const Variant&) = delete;
  ~Variant();

  const Recipe recipe;
  const Ref<Context> context;
  std::string failure;  // Why there is no program.
  std::unique_ptr<OwnedProgram> program;
};

// Of a context: how many programs clsan has there.
struct ProgramCount : std::atomic<size_t> {};

}  // namespace clsan::kernels
