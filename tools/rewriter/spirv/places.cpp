#include "spirv/places.h"

#include <algorithm>

#include "report/finding.h"
#include "report/names.h"
#include "support/files.h"
#include "support/text.h"

namespace clsan::rewriter::spirv {

namespace {

constexpr size_t kLongestLine = 200;

bool IsUsers(const Place& place) {
  if (!place.file.empty()) return Frame{.file = place.file}.IsUserSource();
  constexpr std::string_view kLibraries[] = {"_ZN4sycl", "_ZNK4sycl", "_ZZN4sycl", "_ZZNK4sycl", "_ZSt",
                                             "_ZNSt",    "_ZNKSt",    "__",        "spirv."};
  return !place.name.empty() && std::none_of(std::begin(kLibraries), std::end(kLibraries),
                                             [&](std::string_view start) { return place.name.starts_with(start); });
}

std::vector<std::string> ReadLines(const std::string& file) {
  std::vector<std::string> lines;
  if (!file.starts_with('/') || !ModifiedMs(file)) return lines;
  try {
    const std::string text = ReadFile(file, kLargestHeader);
    for (const std::string_view line : Split(WithoutByteOrderMark(text), "\n")) lines.emplace_back(line);
  } catch (const InputError&) {
  }
  return lines;
}

}  // namespace

AccessSite Places::SiteAt(PlaceId place, const std::string& kernel) {
  std::vector<const Place*> chain;  // Innermost first.
  for (PlaceId at = place; chain.empty() || at != 0; at = chain.back()->caller) chain.push_back(&module_.places[at]);
  const auto has_file = [](const Place* one) { return !one->file.empty(); };
  // Translators add helpers that have no debug information.
  const auto first = std::any_of(chain.begin(), chain.end(), has_file)
                         ? std::find_if(chain.begin(), chain.end(), has_file)
                         : chain.begin();
  auto found = std::find_if(first, chain.end(),
                            [&](const Place* one) { return has_file(one) == has_file(*first) && IsUsers(*one); });
  if (found == chain.end()) found = first;
  const Place* own = *found;
  const Place* called = found == chain.begin() ? nullptr : found[-1];
  return {{own->file, own->line, own->column, TextOf(own->file, own->line)},
          ReadableName(own->name.empty() ? kernel : own->name),
          called && !called->name.empty() ? Cat("inside ", ReadableName(called->name)) : ""};
}

std::string Places::TextOf(const std::string& file, uint32_t line) {
  const auto [lines, is_new] = files_.try_emplace(file);
  if (is_new) lines->second = ReadLines(file);
  return line - 1 < lines->second.size() ? std::string(Trim(lines->second[line - 1]).substr(0, kLongestLine)) : "";
}

std::vector<SourcePassage> Places::PassagesAround(const std::vector<AccessSite>& sites) const {
  std::map<std::string, std::pair<uint32_t, uint32_t>> spans;
  for (const AccessSite& site : sites) {
    if (site.place.text.empty()) continue;
    auto& [first, last] = spans.try_emplace(site.place.file, site.place.line, site.place.line).first->second;
    first = std::min(first, site.place.line);
    last = std::max(last, site.place.line);
  }
  std::vector<SourcePassage> passages;
  for (const auto& [file, span] : spans) {
    const std::vector<std::string>& lines = files_.at(file);
    const uint32_t first = span.first - std::min(span.first - 1, kExcerptReach);
    const auto end = lines.begin() + std::min<ptrdiff_t>(span.second + kExcerptReach, std::ssize(lines));
    passages.push_back({file, first, Join({lines.begin() + first - 1, end}, "\n")});
  }
  return passages;
}

}  // namespace clsan::rewriter::spirv
