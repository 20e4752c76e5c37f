#include "core/source/kernel_source.h"

#include <utility>

#include "core/source/source_tokens.h"

namespace clsan {

std::span<const std::string_view> KernelSource::Declarations(std::string_view name) const {
  std::call_once(indexed_, [&] {
    std::string_view rest = text_;
    for (std::string_view type, function, token; !(token = NextToken(rest)).empty();
         type = std::exchange(function, token)) {
      if (type == "void" && token == "(") declarations_[function].push_back(rest);
    }
  });
  const auto found = declarations_.find(name);
  return found == declarations_.end() ? std::span<const std::string_view>() : found->second;
}

}  // namespace clsan
