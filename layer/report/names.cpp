#include "report/names.h"

#include <cxxabi.h>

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
  std::string whole(name);
  RemoveAll(whole, "_V1::");  // The inline namespace of Intel's SYCL.
  if (whole.size() > kLongestName) RemoveAll(whole, "(anonymous namespace)::");
  std::string shorter = whole;
  for (int depth = kDeepestKept; depth >= 0 && shorter.size() > kLongestName; --depth)
    shorter = DownToDepth(whole, depth);
  return shorter.size() > kLongestName ? Cat(shorter.substr(0, kLongestName), "...") : shorter;
}

bool IsInNamespace(std::string_view function, std::string_view prefix) {
  if (function.find(prefix) == std::string_view::npos) return false;
  const std::string outline = DownToDepth(function, 0);
  return std::string_view(outline).substr(outline.rfind(' ', outline.find('(')) + 1).starts_with(prefix);
}

std::string ReadableName(const std::string& symbol) {
  std::string name = Demangle(symbol);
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
