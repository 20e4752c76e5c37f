#include "core/source/kernel_info.h"

#include <cctype>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "core/source/kernel_reads.h"
#include "core/source/source_tokens.h"
#include "support/hash.h"
#include "support/text.h"

namespace clsan {
namespace {

using Tokens = std::vector<std::string_view>;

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
  Parameter parameter{std::string(tokens.back()), "", ""};
  const auto star = std::find(tokens.begin(), tokens.end(), "*");
  parameter.takes_object = std::any_of(tokens.begin(), tokens.end() - 1, [](std::string_view word) {
    return (word.starts_with("image") && word.ends_with("_t")) || word == "sampler_t" || word == "pipe" ||
           word == "queue_t";
  });
  parameter.is_read_only_object =
      parameter.takes_object && std::none_of(tokens.begin(), tokens.end() - 1, [](std::string_view word) {
        return word.ends_with("write_only") || word.ends_with("read_write") ||
               std::isupper(static_cast<unsigned char>(word[0]));
      });
  parameter.is_pointer = star != tokens.end();
  parameter.is_number = !parameter.is_pointer && SizeOfType(tokens[tokens.size() - 2]) != 0;
  const std::set<std::string_view> other_qualifiers = {"global",    "local",      "private",
                                                       "read_only", "write_only", "read_write"};
  std::vector<std::string> type;
  for (auto token = tokens.begin(); token != std::min(star, tokens.end() - 1); ++token) {
    const std::string_view word = token->substr(token->starts_with("__") ? 2 : 0);
    parameter.is_local = parameter.is_local || word == "local";
    if (word == "const" || word == "constant") {
      parameter.points_to_const = parameter.is_pointer;
    } else if (word == "volatile" || word.starts_with("atomic_")) {
      parameter.points_to_volatile = parameter.is_pointer;
    } else if (!other_qualifiers.contains(word)) {
      type.emplace_back(*token);
    }
  }
  (parameter.is_pointer ? parameter.element_type : parameter.value_type) = Join(type, " ");
  return parameter;
}

enum class Assignment { kNone, kPlain, kCompound };

// `text` follows a name. Whether a subscript and then an assignment come next.
Assignment AssignmentToElement(std::string_view text) {
  if (NextToken(text) != "[") return Assignment::kNone;
  for (int depth = 1; depth > 0;) {
    const std::string_view token = NextToken(text);
    if (token.empty()) return Assignment::kNone;
    depth += token == "[" ? 1 : token == "]" ? -1 : 0;
  }
  text = Trim(text);
  if (text.starts_with("++") || text.starts_with("--")) return Assignment::kCompound;
  const bool is_compound = text.find_first_of("+-*/|&^") == 0;
  if (is_compound) text.remove_prefix(1);
  return !text.starts_with('=') || text.starts_with("==") ? Assignment::kNone
         : is_compound                                    ? Assignment::kCompound
                                                          : Assignment::kPlain;
}

// `text` follows the parameter list. Says nothing of a body that the preprocessor could change.
void ReadBody(std::string_view text, std::vector<std::optional<Parameter>>& parameters) {
  if (NextToken(text) != "{") return;
  std::set<std::string_view> assigned;
  std::set<std::string_view> used_otherwise;
  std::string_view previous;
  for (int depth = 1; depth > 0;) {
    const std::string_view token = NextToken(text);
    if (token.empty() || token == "#") return;
    depth += token == "{" ? 1 : token == "}" ? -1 : 0;
    // Not a member, nor a local array that hides the parameter.
    const bool stands_alone = previous.empty() || previous == "else" ||
                              (previous != "." && previous != ">" && previous != "*" && !IsWordCharacter(previous[0]));
    const Assignment assignment =
        stands_alone && IsWordCharacter(token[0]) ? AssignmentToElement(text) : Assignment::kNone;
    if (assignment != Assignment::kNone) assigned.insert(token);
    if (assignment != Assignment::kPlain && IsWordCharacter(token[0])) used_otherwise.insert(token);
    previous = token;
  }
  for (std::optional<Parameter>& parameter : parameters) {
    if (!parameter) continue;
    parameter->is_assigned_through = assigned.contains(parameter->name);
    parameter->is_only_stored_to = parameter->is_assigned_through && !used_otherwise.contains(parameter->name);
  }
}

std::vector<std::optional<Parameter>> ReadSignature(const KernelSource& source, const std::string& name, size_t count) {
  std::vector<std::optional<Parameter>> found;
  for (std::string_view text : source.Declarations(name)) {
    std::vector<std::optional<Parameter>> parameters;
    for (const Tokens& tokens : ReadParameters(text)) parameters.push_back(Interpret(tokens));
    if (parameters.size() != count) return {};
    ReadBody(text, parameters);
    for (size_t i = 0; i < found.size(); ++i) {
      // Variants under #if disagree.
      const auto declaration = [](const Parameter& p) {
        return std::tie(p.name, p.element_type, p.points_to_const, p.takes_object, p.is_pointer, p.is_number,
                        p.is_read_only_object);
      };
      if (!found[i] || !parameters[i] || declaration(*found[i]) != declaration(*parameters[i])) parameters[i].reset();
      if (!parameters[i]) continue;
      parameters[i]->is_assigned_through &= found[i]->is_assigned_through;
      parameters[i]->is_only_stored_to &= found[i]->is_only_stored_to;
      parameters[i]->is_local &= found[i]->is_local;
      if (parameters[i]->value_type != found[i]->value_type) parameters[i]->value_type.clear();
    }
    found = std::move(parameters);
  }
  return found;
}

}  // namespace

KernelInfo::KernelInfo(std::string name, uint32_t argument_count, std::shared_ptr<const KernelSource> source)
    : name(std::move(name)),
      identity(Mix(HashBytes(this->name.data(), this->name.size()), source ? source->Text().size() : 0)),
      argument_count(argument_count),
      source(std::move(source)) {}

const Parameter* KernelInfo::FindParameter(uint32_t index) const {
  if (!source || index >= argument_count) return nullptr;
  std::call_once(parameters_read, [&] { parameters = ReadSignature(*source, name, argument_count); });
  return index < parameters.size() && parameters[index] ? &*parameters[index] : nullptr;
}

bool KernelInfo::Reads(uint32_t index, const std::set<uint32_t>& zeros) const {
  const Parameter* parameter = FindParameter(index);
  if (!parameter) return false;
  const auto [known, is_new] = read_parameters.try_emplace(zeros);
  if (is_new) {
    std::set<std::string_view> names;
    for (const uint32_t zero : zeros) {
      if (const Parameter* number = FindParameter(zero)) names.insert(number->name);
    }
    known->second = FindReadParameters(source->Text(), name, names);
  }
  return known->second.contains(parameter->name);
}

std::string KernelInfo::MentionArgument(uint32_t index) const {
  if (index == kIndirect) return "reached through a pointer";
  const Parameter* parameter = FindParameter(index);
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
