#pragma once

#include <span>

#include "spirv/module.h"

namespace clsan::rewriter::spirv {

// A unit without its debug information, which a copy has no use for. Compilers get its grammar wrong, so this comes
// before any parser.
struct Stripped {
  // Adds its places and declarations to the module, where its ids start after `id_base`. Throws Refusal.
  Stripped(std::span<const uint32_t> unit, Id id_base, Module& module);

  std::vector<uint32_t> words;
  std::vector<PlaceId> places;  // For each instruction that is left.
};

inline constexpr size_t kHeaderWords = 5;

}  // namespace clsan::rewriter::spirv
