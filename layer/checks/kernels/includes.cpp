#include "checks/kernels/includes.h"

#include <filesystem>

#include "support/files.h"
#include "support/text.h"

namespace clsan::kernels {

namespace {

namespace fs = std::filesystem;

constexpr size_t kMostFiles = 1000;

class IncludeScanner {
 public:
  IncludeScanner(RewriteRequest& request, const std::string& working_folder)
      : request_(request), working_folder_(working_folder) {}

  // It takes each `include` before a name, whatever comments and conditions say. One too many does no harm.
  bool Scan(std::string_view text, const fs::path& own_folder) {
    constexpr std::string_view kWord = "include";
    for (size_t at = text.find(kWord); at != std::string_view::npos; at = text.find(kWord, at + 1)) {
      const std::string_view before = Trim(text.substr(0, at));
      if (!before.ends_with('#') && !before.ends_with("__has_") && !before.ends_with("*/") && !before.ends_with('\\'))
        continue;
      request_.working_folder = working_folder_;
      const size_t open = std::min(text.find_first_not_of(" \t(", at + kWord.size()), text.size() - 1);
      const size_t close = text.find_first_of("\">\n", open + 1);
      if ((text[open] != '"' && text[open] != '<') || close == std::string_view::npos ||
          !Keep(text.substr(open + 1, close - open - 1), own_folder))
        return false;
    }
    return true;
  }

 private:
  bool Keep(std::string_view name, const fs::path& own_folder) {
    std::vector<fs::path> folders = {own_folder, ""};
    folders.insert(folders.end(), request_.include_folders.begin(), request_.include_folders.end());
    for (const fs::path& folder : folders) {
      const fs::path path = request_.working_folder / folder / name;
      if (request_.files.contains(path.lexically_normal()) || !ModifiedMs(path)) continue;
      try {
        const std::string& text = request_.files[path.lexically_normal()] = ReadFile(path, kLargestHeader);
        if (request_.files.size() > kMostFiles || !Scan(text, path.parent_path())) return false;
      } catch (const InputError&) {
        return false;
      }
    }
    return true;
  }

  RewriteRequest& request_;
  const std::string& working_folder_;
};

}  // namespace

bool KeepIncludes(RewriteRequest& request, const std::string& working_folder) {
  IncludeScanner scanner(request, working_folder);
  bool is_complete = scanner.Scan(request.source, "") && scanner.Scan(request.definitions, "");
  for (const auto& [name, text] : request.headers) is_complete = is_complete && scanner.Scan(text, "");
  if (!is_complete) request.files.clear();
  return is_complete;
}

}  // namespace clsan::kernels
