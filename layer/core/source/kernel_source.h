#pragma once

#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "support/hash.h"

namespace clsan {

// A program's text, indexed once for all of its kernels.
class KernelSource {
 public:
  explicit KernelSource(std::string text) : text_(std::move(text)) {}

  const std::string& Text() const { return text_; }
  uint64_t Digest() const { return digest_; }

  // For each `void NAME(`, all that follows it.
  std::span<const std::string_view> Declarations(std::string_view name) const;

 private:
  std::string text_;
  uint64_t digest_ = HashBytes(text_.data(), text_.size());
  mutable std::once_flag indexed_;
  mutable std::unordered_map<std::string_view, std::vector<std::string_view>> declarations_;
};

}  // namespace clsan
