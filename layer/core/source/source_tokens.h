#pragma once

#include <algorithm>
#include <cctype>
#include <string_view>

#include "support/text.h"

namespace clsan {

inline bool IsWordCharacter(char c) { return std::isalnum(static_cast<unsigned char>(c)) || c == '_'; }

// Words and single punctuation marks, without comments. Empty at the end.
inline std::string_view NextToken(std::string_view& text) {
  for (text = Trim(text); text.starts_with("//") || text.starts_with("/*"); text = Trim(text)) {
    const std::string_view end = text[1] == '/' ? "\n" : "*/";
    const size_t at = text.find(end, 2);
    text.remove_prefix(at == std::string_view::npos ? text.size() : at + end.size());
  }
  const auto word = static_cast<size_t>(std::find_if_not(text.begin(), text.end(), IsWordCharacter) - text.begin());
  const std::string_view token = text.substr(0, std::max<size_t>(word, 1));
  text.remove_prefix(token.size());
  return token;
}

}  // namespace clsan
