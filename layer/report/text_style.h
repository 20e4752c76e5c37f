#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "options/options.h"
#include "report/finding.h"

namespace clsan {

// Which runs of frames are given in one line. With any, long names are shortened too.
enum class Folding { kNothing, kRuntimes, kAllLibraries };

inline constexpr const char* kRed = "1;31";
inline constexpr const char* kYellow = "1;33";
inline constexpr const char* kGreen = "1;32";
inline constexpr const char* kBold = "1";
inline constexpr const char* kCyan = "36";
inline constexpr const char* kDim = "2";

struct TextStyle {
  // For text bound for `descriptor`.
  static TextStyle For(int descriptor, const Options& options);

  // All text passes through one of these, so none of it reaches the terminal raw. `paint` may be null.
  std::string Paint(const char* paint, std::string_view text) const;
  std::string Line(size_t depth, const char* paint, std::string_view text) const;

  bool color = false;
  std::string base_folder{};  // Source paths under it are shown relative to it.
  bool is_full = false;       // No finding is merged with another, set apart or shortened.
  bool is_brief = false;      // Stacks that only explain a finding take one line, and the others few.

  Folding folds = Folding::kRuntimes;
  std::function<std::string(const Frame&)> source_line{};  // Empty where it is not known.
};

}  // namespace clsan
