#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/source/kernel_source.h"
#include "support/ref.h"

namespace clsan {

// In place of an argument's index, for memory that a kernel reaches through pointers in other memory.
inline constexpr uint32_t kIndirect = UINT32_MAX;

struct Parameter {
  std::string name;
  std::string element_type;  // What a pointer points to, without qualifiers.
  std::string value_type;    // Of any other parameter, likewise.
  bool is_local = false;
  bool points_to_const = false;
  bool points_to_volatile = false;
  bool takes_object = false;  // An image, sampler, pipe or queue.

  bool is_read_only_object = false;
  bool is_pointer = false;
  bool is_number = false;            // Behind a typedef or a macro, it is none of these three.
  bool is_assigned_through = false;  // The body has `name[...] =`, or the like,
  bool is_only_stored_to = false;    // and names it in no other way than with a plain `=`.

  bool operator==(const Parameter&) const = default;
};

// What all kernel objects for one function of one program share. It outlives them, for findings that come late.
struct KernelInfo : RefCounted {
  KernelInfo(std::string name, uint32_t argument_count, std::shared_ptr<const KernelSource> source);

  std::string name;
  uint64_t identity = 0;  // Equal for the same function of a program that is built again.
  uint32_t argument_count = 0;
  std::shared_ptr<const KernelSource> source;

  // Drivers give argument info only for programs built with -cl-kernel-arg-info, and adding that option would show.
  // So this reads the signature in the source, and says nothing where the preprocessor could change it.
  const Parameter* FindParameter(uint32_t index) const;

  // Whether the kernel reads through the parameter, whatever its other arguments are, but for those that are known to
  // be zero. One thread at a time.
  bool Reads(uint32_t index, const std::set<uint32_t>& zeros = {}) const;

  // `argument 1 "out"`.
  std::string MentionArgument(uint32_t index) const;

  // Read on first use.
  mutable std::once_flag parameters_read{};
  mutable std::vector<std::optional<Parameter>> parameters{};
  mutable std::map<std::set<uint32_t>, std::set<std::string_view>> read_parameters{};

  mutable uint64_t launches = 0;  // Under the Lock.
};

// The size of one of OpenCL C's scalar and vector types, or 0.
size_t SizeOfType(std::string_view type);

}  // namespace clsan
