#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>

namespace clsan {

// A value of whole 64-bit words, which one writer changes and others read without holding it up. They may be in
// another process.
template <class T>
class Seqlocked {
 public:
  void Store(const T& value) {
    const auto words = std::bit_cast<Words>(value);
    const uint64_t version = version_.load(std::memory_order_relaxed);
    version_.store(version + 1, std::memory_order_relaxed);
    for (size_t i = 0; i < words.size(); ++i) words_[i].store(words[i], std::memory_order_release);
    version_.store(version + 2, std::memory_order_release);
  }

  // A writer that has been stopped halfway never finishes, so in the end this gives what is there.
  T Load() const {
    constexpr int kMostTries = 10'000;
    Words words{};
    for (int tries = 0; tries < kMostTries; ++tries) {
      const uint64_t version = version_.load();
      for (size_t i = 0; i < words.size(); ++i) words[i] = words_[i].load();
      if (version % 2 == 0 && version == version_.load()) break;
    }
    return std::bit_cast<T>(words);
  }

 private:
  using Words = std::array<uint64_t, sizeof(T) / sizeof(uint64_t)>;

  std::atomic<uint64_t> version_;
  std::array<std::atomic<uint64_t>, std::tuple_size_v<Words>> words_;
};

}  // namespace clsan
