#include "checks/kernels/build_options.h"

#include <cctype>

#include "support/text.h"

namespace clsan::kernels {

namespace {

// As a shell would, which is what drivers imitate.
std::vector<std::string> Words(std::string_view text) {
  std::vector<std::string> words(1);
  bool quoted = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '\\' && i + 1 < text.size() && (text[i + 1] == '"' || text[i + 1] == ' ')) {
      words.back() += text[++i];
    } else if (c == '"') {
      quoted = !quoted;
    } else if (!quoted && std::isspace(static_cast<unsigned char>(c))) {
      words.emplace_back();
    } else {
      words.back() += c;
    }
  }
  std::erase(words, "");
  return words;
}

}  // namespace

void ReadBuildOptions(std::string_view options, RewriteRequest& request) {
  const std::vector<std::string> words = Words(options);
  for (auto word = words.begin(); word != words.end(); ++word) {
    const std::string name = word->substr(0, 2);
    if (name != "-D" && name != "-U" && name != "-I" && *word != "-include") {
      if (!word->starts_with("-Werror")) request.flags.push_back(*word);
      continue;
    }
    const std::string value = (*word == name || name == "-i") && word + 1 != words.end() ? *++word : word->substr(2);
    const size_t equals = value.find('=');
    if (name == "-I") request.include_folders.push_back(value);
    if (name == "-U") request.definitions += Cat("#undef ", value, "\n");
    if (name == "-i") request.definitions += Cat("#include \"", value, "\"\n");
    if (name == "-D")
      request.definitions += Cat("#define ", value.substr(0, equals), " ",
                                 equals == std::string::npos ? "1" : value.substr(equals + 1), "\n");
  }
}

}  // namespace clsan::kernels
