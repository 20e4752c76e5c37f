#include "report/names.h"

#include <cxxabi.h>

#include <charconv>
#include <cstdlib>
#include <memory>

#include "support/text.h"

namespace clsan {
namespace {

constexpr size_t kLongestName = 160;
constexpr int kDeepestKept = 4;

void RemoveAll(std::string& text, std::string_view part) {
  for (size_t at = 0; (at = text.find(part, at)) != std::string::npos;) text.erase(at, part.size());
}

// Each lambda's name is followed by that of its one function, which repeats the parameters.
void RemoveCallsOfLambdas(std::string& name) {
  constexpr std::string_view kStart = "}::operator()(";
  constexpr std::string_view kEnd = ") const";
  for (size_t at = 0; (at = name.find(kStart, at)) != std::string::npos; ++at) {
    const size_t end = name.find(')', at + kStart.size());
    if (end != std::string::npos && name.compare(end, kEnd.size(), kEnd) == 0)
      name.erase(at + 1, end + kEnd.size() - at - 1);
  }
}

// The signs in the name of an operator are no brackets.
size_t LengthOfOperator(std::string_view text) {
  constexpr std::string_view kWord = "operator";
  return text.starts_with(kWord) ? std::min(text.find_first_not_of("<>-=", kWord.size()), text.size()) : 0;
}

// All that is left of a symbol that is too long for the demangler: the scopes that it starts with.
std::string OuterScopes(std::string_view symbol) {
  symbol.remove_prefix(std::min(symbol.find_first_not_of("_ZTSNK"), symbol.size()));
  std::string scopes;
  for (size_t length = 0; !symbol.empty(); symbol.remove_prefix(std::min(length, symbol.size()))) {
    const auto [end, error] = std::from_chars(symbol.data(), symbol.data() + symbol.size(), length);
    if (error != std::errc()) break;
    symbol.remove_prefix(end - symbol.data());
    scopes += Cat(symbol.substr(0, length), "::");
  }
  return scopes + "...";
}

// Intel's SYCL runtime wraps the user's kernel in one of these, or not, by the size of its range.
std::string_view WithoutWrapper(std::string_view name) {
  if (!name.starts_with("sycl::_V1::detail::RoundedRangeKernel") &&
      !name.starts_with("sycl::_V1::detail::__pf_kernel_wrapper<"))
    return name;
  size_t last = 0;
  int depth = 0;
  for (size_t at = 0; at < name.size(); ++at) {
    depth += name[at] == '<' || name[at] == '(' ? 1 : name[at] == '>' || name[at] == ')' ? -1 : 0;
    if (depth == 1 && (name[at] == ',' || last == 0)) last = at + 1;
  }
  return name.ends_with('>') ? Trim(name.substr(last, name.size() - last - 1)) : name;
}

std::string DownToDepth(std::string_view name, int deepest) {
  std::string kept;
  for (int depth = 0; !name.empty();) {
    const std::string_view token = name.substr(0, std::max<size_t>(LengthOfOperator(name), 1));
    name.remove_prefix(token.size());
    if (token == ">" || token == ")") --depth;
    if (depth <= deepest) kept += token;
    if ((token == "<" || token == "(") && depth++ == deepest && !name.starts_with(')')) kept += "...";
  }
  return kept;
}

}  // namespace

std::string Demangle(const std::string& symbol) {
  if (!symbol.starts_with("_Z")) return symbol;
  const std::unique_ptr<char, void (*)(void*)> plain(abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr),
                                                     free);
  std::string name = plain ? plain.get() : symbol;
  RemoveAll(name, "typeinfo name for ");
  return name;
}

std::string Shorten(std::string_view name) {
  std::string whole = name.starts_with("_Z") && name.size() > kLongestName ? OuterScopes(name) : std::string(name);
  RemoveAll(whole, "_V1::");  // The inline namespace of Intel's SYCL.
  if (whole.size() > kLongestName) RemoveAll(whole, "(anonymous namespace)::");
  std::string shorter = whole;
  for (int depth = kDeepestKept; depth >= 0 && shorter.size() > kLongestName; --depth)
    shorter = DownToDepth(whole, depth);
  return shorter.size() > kLongestName ? Cat(shorter.substr(0, kLongestName), "...") : shorter;
}

std::string BriefName(std::string_view function) {
  std::string whole = Shorten(function);
  RemoveAll(whole, "(anonymous namespace)::");
  std::vector<std::string> scopes(1);
  std::string open_brackets;
  bool has_had_parameters = false;
  for (std::string_view rest = whole; !rest.empty();) {
    const std::string_view token =
        rest.substr(0, std::max<size_t>(LengthOfOperator(rest), rest.starts_with("::") ? 2 : 1));
    rest.remove_prefix(token.size());
    if (token == "(" || token == "<" || token == "{") open_brackets += token;
    if (open_brackets.starts_with('(')) {
      has_had_parameters = true;
    } else if (open_brackets.empty() && token == "::") {
      scopes.emplace_back();
    } else if (!open_brackets.empty() || token != " " || (scopes.back() == "operator" && !has_had_parameters)) {
      scopes.back() += token;
    } else if (has_had_parameters) {
      rest.remove_prefix(std::min(rest.find("::"), rest.size()));  // "const".
    } else if (rest.find('(') != std::string_view::npos) {
      scopes = {""};  // That was its result.
    } else {
      scopes.back() += token;
    }
    if (!open_brackets.empty() && (token == ")" || token == ">" || token == "}")) open_brackets.pop_back();
  }
  // A call operator says nothing, and a lambda goes by the function that it is in.
  if (scopes.size() > 1 && scopes.back().starts_with("operator") && scopes.end()[-2].starts_with("{lambda"))
    scopes.pop_back();
  return Join({scopes.end() - std::min<ptrdiff_t>(std::ssize(scopes), 2), scopes.end()}, "::");
}

bool IsInNamespace(std::string_view function, std::string_view prefix) {
  if (function.find(prefix) == std::string_view::npos) return false;
  const std::string outline = DownToDepth(function, 0);
  return std::string_view(outline).substr(outline.rfind(' ', outline.find('(')) + 1).starts_with(prefix);
}

std::string ReadableName(const std::string& symbol) {
  std::string name(WithoutWrapper(Demangle(symbol)));
  RemoveAll(name, "(anonymous namespace)::");
  RemoveCallsOfLambdas(name);
  return Shorten(name);
}

std::string WithReadableNames(std::string_view text) {
  std::string readable;
  for (size_t start = 0; (start = text.find("\"_Z")) != std::string_view::npos;) {
    const std::string symbol(text.substr(start + 1, text.find('"', start + 1) - start - 1));
    readable += Cat(text.substr(0, start + 1), ReadableName(symbol));
    text.remove_prefix(start + 1 + symbol.size());
  }
  return Cat(readable, text);
}

}  // namespace clsan
