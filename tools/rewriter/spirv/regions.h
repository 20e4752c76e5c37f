#pragma once

#include <array>

#include "spirv/library.h"
#include "spirv/survey.h"

namespace clsan::rewriter::spirv {

// The values that travel with a pointer, as POINTER in checks.cl has them. An offset, unlike a start, is the same in
// every address space, and takes no variable's address.
struct Region {
  enum Word { kOffset, kReadable, kWritable, kId, kWatchedFrom, kWatchedBytes, kCells, kWords };

  std::array<Id, kWords> words;
};

// Gives a kernel the parameters of a checked copy, and computes each pointer's region beside the pointer.
class Regions {
 public:
  // Those of emitters/shadows.cl.
  struct ShadowParameters {
    Id layout, watchers, cells, shadows;
  };

  Regions(Survey& survey, const Library& library, uint32_t first_id, bool has_shadows);

  // Of an image or a sampler too. All must be asked for before any block is split.
  Region Of(Id pointer);
  // Calls a function that takes the context, the site, this pointer and then `rest`.
  Id Call(Builder& build, const std::string& name, const Site& site, Id pointer, const std::vector<Id>& rest);
  // Its bits. The compilers of PoCL and Intel crash on some constants that hold a local variable's address.
  Id Disguise(Builder& build, Id value) const { return build.Add(build.Bits(value), hidden_zero_); }
  Id SiteId(const Site& site) { return module_.Number(first_id_ + site.number); }

  Id context = 0;
  ShadowParameters shadow{};
  const Position start;  // Of the kernel's own code.

 private:
  void AddParameters(bool has_shadows);
  void ListRegions();
  std::vector<Id> Arguments(Builder& build, Id pointer);
  Region Constant(uint64_t size, uint64_t id);
  Region Derive(Id pointer);
  Region Choose(const Instruction& choice);

  Survey& survey_;
  Body& body_;
  Module& module_;
  const Library& library_;
  const uint32_t first_id_;
  Builder prologue_;
  Id log_ = 0;
  Id launch_ = 0;
  Id hidden_zero_ = 0;
  std::unordered_map<Id, Region> regions_;
};

}  // namespace clsan::rewriter::spirv
