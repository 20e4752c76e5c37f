#include "core/source/kernel_reads.h"

#include <map>
#include <vector>

#include "core/source/source_tokens.h"

namespace clsan {
namespace {

using Names = std::set<std::string_view>;

constexpr int kDeepestCall = 8;

// Tokens from `begin` up to `end`.
struct Span {
  size_t begin;
  size_t end;
};

int Nesting(std::string_view token) {
  return token == "(" || token == "[" || token == "{" ? 1 : token == ")" || token == "]" || token == "}" ? -1 : 0;
}

// Of the directives only "#if" and "#endif" stay.
std::vector<std::string_view> Tokenize(std::string_view text, Names& macros) {
  std::vector<std::string_view> tokens;
  for (std::string_view token; !(token = NextToken(text)).empty();) {
    if (token != "#") {
      tokens.push_back(token);
      continue;
    }
    const std::string_view directive = NextToken(text);
    if (directive.starts_with("if") || directive == "endif")
      tokens.emplace_back(directive == "endif" ? "#endif" : "#if");
    if (directive == "define") macros.insert(NextToken(text));
    for (bool continued = true; continued && !text.empty();) {
      const std::string_view line = text.substr(0, text.find('\n'));
      continued = Trim(line).ends_with('\\');
      text.remove_prefix(std::min(line.size() + 1, text.size()));
    }
  }
  return tokens;
}

class ReadFinder {
 public:
  ReadFinder(std::string_view source, Names zeros)
      : zeros_(std::move(zeros)), tokens_(Tokenize(source, macros_)), closers_(tokens_.size(), tokens_.size()) {
    std::vector<size_t> open;
    for (size_t i = 0; i < tokens_.size(); ++i) {
      if (Nesting(tokens_[i]) > 0) open.push_back(i);
      if (Nesting(tokens_[i]) >= 0 || open.empty()) continue;
      closers_[open.back()] = i;
      if (tokens_[i] == ")" && At(i + 1) == "{") definitions_[At(open.back() - 1)].push_back(open.back());
      open.pop_back();
    }
    for (const char* keyword : {"if", "for", "while", "switch"}) definitions_.erase(keyword);
    // Such a body has a brace in both arms of an #if, and would run on into the next function.
    for (auto& [name, variants] : definitions_)
      std::erase_if(variants, [&](size_t list) { return closers_[closers_[list] + 1] == tokens_.size(); });
  }

  Names OfKernel(std::string_view name) {
    std::map<std::string_view, size_t> votes;
    const std::vector<size_t>& variants = definitions_[name];
    for (const size_t open : variants) {
      Names flags;
      // A pointer too, which may lead to settings: `params->use_dark`, `*enabled`.
      for (const Span parameter : Items(open)) flags.insert(At(parameter.end - 1));
      for (const std::string_view read : OfFunction(open, flags, 0)) ++votes[read];
    }
    Names all_read;
    for (const auto& [read, count] : votes) {
      if (count == variants.size()) all_read.insert(read);
    }
    return all_read;
  }

 private:
  std::string_view At(size_t i) const { return i < tokens_.size() ? tokens_[i] : ""; }

  // Those from the build options are known only by the custom of capitals.
  bool IsMacro(std::string_view token) const {
    return macros_.contains(token) ||
           (!token.empty() && std::isupper(static_cast<unsigned char>(token[0])) &&
            std::none_of(token.begin(), token.end(), [](unsigned char c) { return std::islower(c); }));
  }

  // The token after the one at `i`, or after all that it opens.
  size_t Over(size_t i) const { return Nesting(At(i)) > 0 ? closers_[i] + 1 : i + 1; }

  bool Has(Span span, std::string_view token) const {
    for (size_t i = span.begin; i < span.end; ++i) {
      if (At(i) == token) return true;
    }
    return false;
  }

  // Of the list whose parenthesis is at `open`.
  std::vector<Span> Items(size_t open) const {
    std::vector<Span> items = {{open + 1, closers_[open]}};
    for (size_t i = open + 1; i < closers_[open]; i = Over(i)) {
      if (At(i) != ",") continue;
      items.back().end = i;
      items.push_back({i + 1, closers_[open]});
    }
    return items;
  }

  // Whether one of the parts between && and || has a flag, and else only constants. `id < count` is no such part.
  bool TestsFlag(Span condition, const Names& flags) const {
    bool has_flag = false;
    bool has_variable = false;
    for (size_t i = condition.begin; i < condition.end; ++i) {
      const std::string_view token = At(i);
      if ((token == "&" || token == "|") && At(i + 1) == token) {
        if (has_flag && !has_variable) return true;
        has_flag = has_variable = false;
      } else if (flags.contains(token) || IsMacro(token)) {
        has_flag = true;
      } else if (!IsMember(i) && token != "true" && token != "false") {
        has_variable = has_variable || (!token.empty() && std::islower(static_cast<unsigned char>(token[0])));
      }
    }
    return has_flag && !has_variable;
  }

  bool IsMember(size_t i) const { return At(i - 1) == "." || (At(i - 1) == ">" && At(i - 2) == "-"); }

  bool IsAssigned(size_t i) const {
    const size_t sign = At(i + 1).find_first_of("+-*/%&|^") == 0 ? i + 2 : i + 1;
    return At(sign) == "=" && At(sign + 1) != "=";
  }

  bool IsDeclared(size_t i) const {
    return !At(i - 1).empty() && std::isalpha(static_cast<unsigned char>(At(i - 1)[0])) && At(i - 1) != "else";
  }

  size_t EndOfExpression(size_t i, size_t body_end) const {
    while (i < body_end && At(i) != ";" && At(i) != "," && Nesting(At(i)) >= 0) i = Over(i);
    return i;
  }

  size_t EndOfStatement(size_t i, size_t body_end) const {
    for (bool more = true; more && i < body_end;) {
      const bool ends_statement = At(i) == ";" || At(i) == "{";
      i = Over(i);
      more = !ends_statement || At(i) == "else";
    }
    return i;
  }

  // A variable that starts as a flag is one too: `const bool subtract = mode & DARK`.
  bool DeclaresFlag(size_t i, size_t body_end, const Names& flags) const {
    if (At(i + 1) != "=" || !IsAssigned(i) || !IsDeclared(i)) return false;
    const Span value{i + 2, EndOfExpression(i + 2, body_end)};
    for (size_t k = value.begin; k < value.end && At(i - 1) != "bool"; ++k) {
      const bool is_sum = At(k) == "+" || (At(k) == "-" && At(k + 1) != ">");
      if (is_sum || At(k) == "/" || (At(k) == "*" && k != value.begin)) return false;  // It is a size.
    }
    return TestsFlag(value, flags);
  }

  bool RunsUpToZero(Span header) const {
    for (size_t i = header.begin; i < header.end; ++i) {
      if (At(i) == "<" && zeros_.contains(At(i + 1)) && At(i + 2) == ";") return true;
    }
    return false;
  }

  // Whether all that a loop does is to raise a flag, which an argument may have raised already.
  bool OnlyRaisesFlag(Span body, const Names& flags) const {
    bool raises = false;
    for (size_t i = body.begin; i < body.end; ++i) {
      const bool is_name = std::isalnum(static_cast<unsigned char>(At(i)[0])) || At(i)[0] == '_';
      if ((!is_name && At(i) != "]") || !IsAssigned(i) || (is_name && IsDeclared(i))) continue;
      const bool is_raised = At(i + 1) == "|" || ((At(i + 2) == "true" || At(i + 2) == "1") && At(i + 3) == ";");
      if (!flags.contains(At(i)) || At(i - 1) == "*" || !is_raised) return false;
      raises = true;
    }
    return raises;
  }

  // Where the code ends that a flag or a macro decides on from `i` on, or `i` if there is none.
  size_t EndOfOptional(size_t i, size_t body_end, const Names& flags) const {
    size_t end = i;
    if (IsMacro(At(i)) && At(i + 1) == "(") {
      end = Over(i + 1);
    } else if (At(i) == "#if") {
      for (int depth = 0; end < body_end && (depth > 0 || end == i); ++end)
        depth += At(end) == "#if" ? 1 : At(end) == "#endif" ? -1 : 0;
    } else if ((At(i) == "if" || At(i) == "switch") && At(i + 1) == "(" && TestsFlag({i + 2, closers_[i + 1]}, flags)) {
      end = EndOfStatement(i, body_end);
      if (Has({i, end}, "return") || Has({i, end}, "continue") || Has({i, end}, "goto")) return body_end;
    } else if (At(i) == "for" && At(i + 1) == "(") {
      const Span body{Over(i + 1), std::min(EndOfStatement(i, body_end), body_end)};
      if (RunsUpToZero({i + 2, closers_[i + 1]}) || OnlyRaisesFlag(body, flags)) end = body.end;
    } else if ((At(i) == "?" || ((At(i) == "&" || At(i) == "|") && At(i + 1) == At(i))) &&
               TestsFlag({StartOfCondition(i), i}, flags)) {
      end = EndOfExpression(i, body_end);
    }
    return end;
  }

  size_t StartOfCondition(size_t question) const {
    size_t i = question;
    for (int depth = 0; i > 0; --i) {
      const std::string_view token = At(i - 1);
      const bool assigns =
          token == "=" && At(i) != "=" && std::string_view("=!<>").find(At(i - 2)) == std::string_view::npos;
      depth -= Nesting(token);
      if (depth < 0 || token == ";" || token == "}" ||
          (depth == 0 && (assigns || token == "," || token == ":" || token == "return")))
        break;
    }
    return i;
  }

  // Whether the name at `i` can lead to a load, and is not only measured, compared or taken as a number.
  bool MayBeRead(size_t i) const {
    const std::string_view previous = At(i - 1);
    const std::string_view next = At(i + 1);
    const std::string_view function = previous == "(" ? At(i - 2) : "";
    if (function.starts_with("get_") || function == "sizeof" || function == "vec_step" || function == "prefetch")
      return false;
    if (previous == "&") return At(i - 2) != ")" && At(i - 2) != "=";
    if (next == "[" || next == "-" || previous == "*") return true;
    const bool is_cast_to_number = previous == ")" && At(i - 2) != "*";
    return !is_cast_to_number && previous != "!" && next != "=" && next != "!" && next != "?" && next != "&" &&
           !(function == "if" && next == ")");
  }

  // For a call at `i` of a function in the source: adds the places of the bare names that it passes in vain.
  void FollowCall(size_t i, const Names& flags, int depth, std::set<size_t>& unread) {
    const auto called = At(i + 1) == "(" ? definitions_.find(At(i)) : definitions_.end();
    if (called == definitions_.end()) return;
    const std::vector<Span> arguments = Items(i + 1);
    for (const size_t open : called->second) {
      const std::vector<Span> parameters = Items(open);
      if (parameters.size() != arguments.size()) continue;
      Names inner_flags;
      for (size_t k = 0; k < arguments.size(); ++k) {
        const std::string_view first = At(arguments[k].begin);
        const bool is_constant =
            arguments[k].end == arguments[k].begin + 1 && !first.empty() &&
            (!std::islower(static_cast<unsigned char>(first[0])) || first == "false" || first == "true");
        if (is_constant || TestsFlag(arguments[k], flags)) inner_flags.insert(At(parameters[k].end - 1));
      }
      const Names read = depth < kDeepestCall ? OfFunction(open, inner_flags, depth + 1) : Names();
      for (size_t k = 0; k < arguments.size(); ++k) {
        if (arguments[k].end == arguments[k].begin + 1 && !read.contains(At(parameters[k].end - 1)))
          unread.insert(arguments[k].begin);
      }
    }
  }

  const Names& OfFunction(size_t open, Names flags, int depth) {
    const auto [known, is_new] = known_.try_emplace({open, flags});
    const size_t body = closers_[open] + 1;
    std::set<size_t> unread;
    for (size_t i = body; is_new && i < closers_[body];) {
      if (const size_t end = EndOfOptional(i, closers_[body], flags); end != i) {
        i = end;
        continue;
      }
      if (DeclaresFlag(i, closers_[body], flags)) flags.insert(At(i));
      FollowCall(i, flags, depth, unread);
      if (!unread.contains(i) && MayBeRead(i)) known->second.insert(At(i));
      ++i;
    }
    return known->second;
  }

  Names zeros_;
  Names macros_;
  std::vector<std::string_view> tokens_;
  std::vector<size_t> closers_;                                  // For each opening bracket.
  std::map<std::string_view, std::vector<size_t>> definitions_;  // Where each function's parameters open.
  std::map<std::pair<size_t, Names>, Names> known_;
};

}  // namespace

std::set<std::string_view> FindReadParameters(std::string_view source, std::string_view kernel, const Names& zeros) {
  return ReadFinder(source, zeros).OfKernel(kernel);
}

}  // namespace clsan
