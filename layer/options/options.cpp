#include "options/options.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <optional>

#include "support/files.h"
#include "support/text.h"

namespace clsan {
namespace {

constexpr OptionInfo kOptions[] = {
#define X(type, key, initial, syntax, help) {#key, &Options::key, syntax, help},
    CLSAN_OPTION_LIST(X)
#undef X
#define X(type, key, careful, words, help) {"driver_" #key, &Options::driver_##key, "auto|" words, help},
        CLSAN_PROFILE_LIST(X)
#undef X
};

std::optional<uint64_t> Number(std::string_view text) {
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

[[noreturn]] void Refuse(std::string_view value, const std::string& expected) {
  throw InputError(Cat("expected ", expected, ", not ", Quoted(value)));
}

void Assign(bool& target, std::string_view value, std::string_view /*syntax*/) {
  const std::string word = Lowercase(value);
  const bool on = word == "1" || word == "true" || word == "yes" || word == "on";
  if (!on && word != "0" && word != "false" && word != "no" && word != "off") Refuse(value, "0 or 1");
  target = on;
}

void Assign(uint64_t& target, std::string_view value, std::string_view range) {
  const std::vector<std::string_view> bounds = Split(range, ".");
  const std::optional<uint64_t> number = Number(value);
  if (!number || number < Number(bounds.front()) || number > Number(bounds.back())) {
    Refuse(value, Cat("a number from ", bounds.front(), " to ", bounds.back()));
  }
  target = *number;
}

std::string SomeOf(const std::vector<std::string_view>& choices, std::string_view value) {
  std::vector<std::string> chosen;
  for (const std::string_view word : Split(value, ", \t")) {
    if (word.empty()) continue;
    if (std::count(choices.begin(), choices.end(), Lowercase(word)) == 0)
      Refuse(word, Join({choices.begin(), choices.end()}, " or "));
    AppendUnique(chosen, Lowercase(word));
  }
  return Join(chosen, ",");
}

void Assign(std::string& target, std::string_view value, std::string_view syntax) {
  if (syntax.find(',') != std::string_view::npos) return void(target = SomeOf(Split(syntax, ","), value));
  const std::vector<std::string_view> choices = Split(syntax, "|");
  std::string text = choices.size() > 1 ? Lowercase(value) : std::string(value);
  if (choices.size() > 1 && std::find(choices.begin(), choices.end(), text) == choices.end()) {
    Refuse(value, Cat("one of ", syntax));
  }
  target = std::move(text);
}

const OptionInfo& OptionNamed(std::string_view typed) {
  std::string key = Lowercase(typed);
  std::replace(key.begin(), key.end(), '-', '_');
  std::vector<std::string> keys;
  for (const OptionInfo& option : kOptions) {
    if (option.key == key) return option;
    keys.emplace_back(option.key);
  }
  throw InputError(Cat("unknown option; did you mean ", Quoted(Nearest(key, keys)), "?"));
}

// Splits "a=1:b='x y' c=2". As in ASAN_OPTIONS, colons, commas and white space all separate entries; but paths hold
// spaces and commas too, so in a value those separate only where another "key=" follows.
class EntryReader {
 public:
  explicit EntryReader(std::string_view text) : rest_(text) {}

  bool AtEnd() {
    Skip(":, \t\r\n");
    return rest_.empty();
  }

  std::string_view Key() { return Take(rest_.find_first_of("=:, \t\r\n")); }

  std::optional<std::string> Value() {
    Skip(" \t");
    if (!rest_.starts_with('=')) return std::nullopt;
    Take(1);
    Skip(" \t");
    return rest_.starts_with('"') || rest_.starts_with('\'') ? QuotedValue() : PlainValue();
  }

 private:
  std::string_view Take(size_t length) {
    const std::string_view taken = rest_.substr(0, length);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  void Skip(std::string_view characters) { Take(rest_.find_first_not_of(characters)); }

  std::string PlainValue() {
    const std::string_view field = rest_.substr(0, rest_.find_first_of(":\r\n"));
    for (size_t equals = field.find('='); equals != std::string_view::npos; equals = field.find('=', equals + 1)) {
      size_t key = equals;
      while (key > 0 && field[key - 1] == ' ') --key;
      while (key > 0 && (std::isalpha(static_cast<unsigned char>(field[key - 1])) || field[key - 1] == '_' ||
                         field[key - 1] == '-'))
        --key;
      if (key > 0 && std::string_view(", \t").find(field[key - 1]) != std::string_view::npos) return Bare(Take(key));
    }
    return Bare(Take(field.size()));
  }

  static std::string Bare(std::string_view value) {
    return std::string(value.substr(0, value.find_last_not_of(", \t") + 1));
  }

  // A doubled quote stands for itself.
  std::string QuotedValue() {
    const std::string_view quote = Take(1);
    std::string value;
    for (;; value += Take(1)) {
      value += Take(rest_.find(quote));
      if (Take(1).empty()) throw InputError("the closing quote is missing");
      if (!rest_.starts_with(quote)) return value;
    }
  }

  std::string_view rest_;
};

}  // namespace

bool Options::Detects(std::string_view name) const {
  const std::vector<std::string_view> chosen = Split(detect, ",");
  return std::any_of(chosen.begin(), chosen.end(), [&](std::string_view one) { return one == name || one == "all"; });
}

std::string OptionInfo::Flag() const {
  std::string flag = Cat("--", key);
  std::replace(flag.begin(), flag.end(), '_', '-');
  return flag;
}

std::string OptionInfo::Get(const Options& options) const {
  return std::visit([&](auto field) { return Cat(options.*field); }, member);
}

void OptionInfo::Set(Options& options, std::string_view value) const {
  std::visit([&](auto field) { Assign(options.*field, value, syntax); }, member);
}

std::span<const OptionInfo> AllOptions() { return kOptions; }

std::vector<std::string> ParseOptions(std::string_view text, Options& options) {
  std::vector<std::string> problems;
  for (EntryReader reader(WithoutByteOrderMark(text)); !reader.AtEnd();) {
    const std::string_view key = reader.Key();
    try {
      const std::optional<std::string> value = reader.Value();
      const OptionInfo& option = OptionNamed(key);
      if (!value && !option.IsSwitch()) throw InputError(Cat("needs a value, as in ", option.key, "=", option.syntax));
      option.Set(options, value.value_or("1"));
    } catch (const InputError& error) {
      problems.push_back(Cat(kOptionsVariable, ": ", Quoted(key), ": ", error.what()));
    }
  }
  return problems;
}

std::string FormatOptions(const Options& options) {
  std::vector<std::string> entries;
  for (const OptionInfo& option : kOptions) {
    const std::string value = option.Get(options);
    if (value == option.Get(Options())) continue;
    std::string escaped;
    for (const char c : value) escaped.append(c == '\'' ? 2 : 1, c);
    entries.push_back(Cat(option.key, "='", escaped, "'"));
  }
  return Join(entries, ":");
}

}  // namespace clsan
