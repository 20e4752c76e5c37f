#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string_view>

namespace clsan {

// Folds a value into a running hash. For tables inside one process: the result is never stored.
inline uint64_t Mix(uint64_t hash, uint64_t value) {
  // Both may be small numbers, whose bits must not cancel.
  const __uint128_t product = static_cast<__uint128_t>(~hash * 0x2D358DCCAA6C78A5 ^ value) * 0x9E3779B97F4A7C15;
  return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
}

// A third of the cost of Mix.
inline uint32_t HashPointer(const void* pointer) {
  return static_cast<uint32_t>(reinterpret_cast<uintptr_t>(pointer) * 0x9E3779B97F4A7C15 >> 32);
}

inline uint64_t HashBytes(const void* bytes, size_t size) {
  return std::hash<std::string_view>{}({static_cast<const char*>(bytes), size});
}

}  // namespace clsan
