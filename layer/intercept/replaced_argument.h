#pragma once

#include <cstring>

#include "core/ledger/records.h"

// Setting an argument again in a size that the driver has accepted for it, which needs no Lock.
namespace clsan {

struct ReplacedArgument {
  Ref<Object> object;
  uint64_t digest = 0;
  ArgumentValue value;
  bool is_replaced = false;
  bool is_other_object = false;
};

// Most programs set all arguments before each launch, and change few.
inline bool IsSetAlready(const Argument& argument, size_t size, const void* value) {
  const auto has_bits = [&](auto word) { return std::memcpy(&word, value, sizeof word), word == argument.value.bits; };
  if (!value || argument.value.form != ArgumentValue::Form::kScalar) return false;
  if (size != sizeof(void*)) return size == sizeof(uint32_t) && has_bits(uint32_t{});
  // While the program owns an object, its handle means no other.
  return has_bits(uint64_t{}) &&
         (argument.object ? argument.object->Owned() : argument.takes == Argument::Takes::kOther);
}

// False, with nothing changed, if it takes a question to the source or the driver.
bool TryReplace(const ShardLock& lock, Kernel& kernel, cl_uint index, size_t size, const void* value,
                ReplacedArgument& earlier);

// The driver has refused the new value.
[[gnu::cold]] void PutBack(const char* call_name, cl_kernel handle, cl_uint index, size_t size, bool is_null,
                           cl_int error, const ReplacedArgument& earlier);

}  // namespace clsan
