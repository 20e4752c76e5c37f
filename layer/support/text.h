#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace clsan {

// Concatenates strings and integers.
template <class... Parts>
std::string Cat(const Parts&... parts) {
  std::string text;
  const auto append = [&text](const auto& part) {
    if constexpr (std::is_integral_v<std::remove_cvref_t<decltype(part)>>) {
      text += std::to_string(part);
    } else {
      text += part;
    }
  };
  (append(parts), ...);
  return text;
}

// "1 buffer", "2 buffers".
std::string Counted(uint64_t count, std::string_view noun);
std::string Quoted(std::string_view text);
std::string Hex(uint64_t value);
// "SIGSEGV".
std::string SignalName(int signal);
std::string Join(const std::vector<std::string>& parts, std::string_view separator);
std::string Lowercase(std::string_view text);
std::string_view Trim(std::string_view text);
std::string_view WithoutByteOrderMark(std::string_view text);
std::string_view BaseName(std::string_view path);
std::vector<std::string_view> Split(std::string_view text, std::string_view separators);

// Spells out control characters, so that a name from the checked program cannot drive the terminal or forge a line.
std::string Printable(std::string_view text);

// The candidate that takes the fewest edits to reach from `word`.
std::string Nearest(std::string_view word, const std::vector<std::string>& candidates);

template <class T>
void AppendUnique(std::vector<T>& list, const T& value) {
  if (std::find(list.begin(), list.end(), value) == list.end()) list.push_back(value);
}

}  // namespace clsan
