#include "objects/kernel_info.h"

#include <cctype>
#include <map>
#include <set>
#include <vector>

#include "support/text.h"

namespace clsan {
namespace {

using Tokens = std::vector<std::string_view>;

bool IsWordCharacter(char c) { return std::isalnum(static_cast<unsigned char>(c)) || c == '_'; }

// Words and single punctuation marks, without comments. Empty at the end.
std::string_view NextToken(std::string_view& text) {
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

// Reads up to the closing parenthesis. Empty if the list is not plain.
std::vector<Tokens> ReadParameters(std::string_view& text) {
  std::vector<Tokens> parameters(1);
  for (std::string_view token = NextToken(text); token != ")"; token = NextToken(text)) {
    if (token.empty() || token == "#" || token == "(") return {};
    if (token == ",") {
      parameters.emplace_back();
    } else {
      parameters.back().push_back(token);
    }
  }
  return parameters;
}

std::optional<Parameter> Interpret(const Tokens& tokens) {
  if (tokens.size() < 2 || !IsWordCharacter(tokens.back()[0])) return std::nullopt;
  Parameter parameter{std::string(tokens.back()), "", false};
  const auto star = std::find(tokens.begin(), tokens.end(), "*");
  parameter.takes_object = std::any_of(tokens.begin(), tokens.end() - 1, [](std::string_view word) {
    return (word.starts_with("image") && word.ends_with("_t")) || word == "sampler_t" || word == "pipe" ||
           word == "queue_t";
  });
  if (star == tokens.end()) return parameter;
  const std::set<std::string_view> other_qualifiers = {"global", "local", "volatile"};
  std::vector<std::string> type;
  for (auto token = tokens.begin(); token != star; ++token) {
    const std::string_view word = token->substr(token->starts_with("__") ? 2 : 0);
    if (word == "const" || word == "constant") {
      parameter.points_to_const = true;
    } else if (!other_qualifiers.contains(word)) {
      type.emplace_back(*token);
    }
  }
  parameter.element_type = Join(type, " ");
  return parameter;
}

}  // namespace

std::optional<Parameter> KernelInfo::FindParameter(uint32_t index) const {
  if (!source || index >= argument_count) return std::nullopt;
  std::optional<Parameter> found;
  std::string_view text = *source;
  for (std::string_view previous, token; !(token = NextToken(text)).empty(); previous = token) {
    if (previous != "void" || token != name || NextToken(text) != "(") continue;
    const std::vector<Tokens> parameters = ReadParameters(text);
    if (parameters.size() != argument_count) return std::nullopt;
    const std::optional<Parameter> parameter = Interpret(parameters[index]);
    if (!parameter || (found && found != parameter)) return std::nullopt;  // Variants under #if disagree.
    found = parameter;
  }
  return found;
}

std::string KernelInfo::MentionArgument(uint32_t index) const {
  if (index == kIndirect) return "reached through a pointer";
  const std::optional<Parameter> parameter = FindParameter(index);
  return Cat("argument ", index, parameter ? Cat(" ", Quoted(parameter->name)) : "");
}

size_t SizeOfType(std::string_view type) {
  const std::map<std::string_view, size_t> scalars = {{"char", 1},  {"short", 2}, {"half", 2},  {"int", 4},
                                                      {"float", 4}, {"long", 8},  {"double", 8}};
  const std::map<std::string_view, size_t> lanes = {{"", 1}, {"2", 2}, {"3", 4}, {"4", 4}, {"8", 8}, {"16", 16}};
  if (type.starts_with('u')) type.remove_prefix(type.starts_with("unsigned ") ? 9 : 1);
  const size_t digits = std::min(type.find_first_of("0123456789"), type.size());
  const auto scalar = scalars.find(type.substr(0, digits));
  const auto width = lanes.find(type.substr(digits));
  return scalar != scalars.end() && width != lanes.end() ? scalar->second * width->second : 0;
}

}  // namespace clsan
