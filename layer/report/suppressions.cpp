#include "report/suppressions.h"

#include <algorithm>

#include "report/names.h"
#include "support/files.h"
#include "support/text.h"

namespace clsan {
namespace {

bool MatchesStack(std::string_view pattern, const Stack& stack) {
  return MatchesPattern(pattern, stack.call) ||
         std::any_of(stack.frames.begin(), stack.frames.end(), [&](const Frame& frame) {
           return MatchesPattern(pattern, frame.function) || MatchesPattern(pattern, frame.file) ||
                  MatchesPattern(pattern, frame.module);
         });
}

// What libraries keep on purpose. Intel's SYCL runtime has a default context with a cache of kernels, and never frees
// an in-order queue or its last event; but each buffer stands for one of the user's. Elsewhere, each kernel or event
// that is left is a real leak.
bool IsSingleton(std::string_view object, const Frame& maker) {
  return object == "context" || object == "queue" || object == "program" ||
         (maker.IsSyclRuntime() ? object == "kernel" || object == "event" : object == "buffer");
}

}  // namespace

bool MatchesPattern(std::string_view pattern, std::string_view text) {
  if (text.empty()) return false;
  bool anchored = pattern.starts_with('^');
  pattern.remove_prefix(anchored ? 1 : 0);
  const bool to_the_end = pattern.ends_with('$');
  pattern.remove_suffix(to_the_end ? 1 : 0);
  for (;; anchored = false) {
    const size_t star = pattern.find('*');
    const std::string_view piece = pattern.substr(0, star);
    if (star == std::string_view::npos && to_the_end) return anchored ? text == piece : text.ends_with(piece);
    const size_t at = anchored ? (text.starts_with(piece) ? 0 : std::string_view::npos) : text.find(piece);
    if (at == std::string_view::npos || star == std::string_view::npos) return at != std::string_view::npos;
    text.remove_prefix(at + piece.size());
    pattern.remove_prefix(star + 1);
  }
}

bool MatchesKernel(std::string_view pattern, const std::string& symbol) {
  return MatchesPattern(pattern, symbol) ||
         (symbol.starts_with("_Z") &&
          (MatchesPattern(pattern, Demangle(symbol)) || MatchesPattern(pattern, ReadableName(symbol))));
}

bool Suppression::Matches(const Finding& finding, const std::vector<Stack>& stacks) const {
  const bool kind_matches = kind == kLeakOnce ? finding.kind == Kind::kLeak && finding.count == 1
                                              : kind == "*" || kind == Info(finding.kind).name;
  if (!kind_matches) return false;
  const auto any_site = [&](auto test) {
    return std::any_of(finding.sites.begin(), finding.sites.end(),
                       [&](const Site& site) { return test(stacks[site.stack]); });
  };
  if (builtin) {
    return any_site([&](const Stack& stack) {
      return !stack.frames.empty() && MatchesPattern(pattern, stack.frames[0].module) &&
             IsSingleton(finding.object, stack.frames[0]);
    });
  }
  // Of a list of suspects, all must match: the culprit may be any of them.
  const auto matches = [&](const std::string& kernel) { return MatchesKernel(pattern, kernel); };
  if (!finding.kernels.empty() && std::all_of(finding.kernels.begin(), finding.kernels.end(), matches)) return true;
  for (const KernelAccess& access : finding.accesses) {
    if (matches(access.function) || matches(access.file)) return true;
  }
  return any_site([&](const Stack& stack) { return MatchesStack(pattern, stack); });
}

std::vector<Suppression> ParseSuppressions(std::string_view text, const std::string& name) {
  if (text.find('\0') != std::string_view::npos)
    throw InputError(Cat(name, ": not UTF-8 text; if it is UTF-16, save it as UTF-8"));
  std::vector<std::string> kinds = {kLeakOnce, "*"};
  for (const KindInfo& info : kKinds) kinds.emplace_back(info.name);
  std::vector<Suppression> rules;
  size_t number = 0;
  for (const std::string_view whole_line : Split(text, "\n")) {
    ++number;
    for (std::string_view line : Split(whole_line, "\r")) {
      line = Trim(WithoutByteOrderMark(line));
      if (line.empty() || line.starts_with('#')) continue;
      const size_t colon = line.find(':');
      const std::string_view pattern = colon == std::string_view::npos ? "" : Trim(line.substr(colon + 1));
      if (pattern.empty()) throw InputError(Cat(name, ":", number, ": expected KIND:PATTERN, as in leak:libfoo.so"));
      const std::string kind = Lowercase(Trim(line.substr(0, colon)));
      if (std::find(kinds.begin(), kinds.end(), kind) == kinds.end()) {
        throw InputError(Cat(name, ":", number, ": unknown kind ", Quoted(kind.substr(0, 64)), "; did you mean ",
                             Quoted(Nearest(kind, kinds)), "?"));
      }
      rules.push_back({kind, std::string(pattern)});
    }
  }
  return rules;
}

std::vector<Suppression> LoadSuppressions(const std::string& path) {
  return path.empty() ? std::vector<Suppression>() : ParseSuppressions(ReadFile(path, kMostSuppressionFileBytes), path);
}

std::vector<Suppression> DefaultSuppressions() {
  // OpenCV skips its clean-up at exit, and so leaves its context, queue, program cache and buffer pool. Its Python
  // wheel has the same code in cv2. The last two are what SYCL calls OpenCL through, today and before 2025.
  return {{kLeakOnce, "/libopencv_core.so", true},
          {kLeakOnce, "/libopencv_world.so", true},
          {kLeakOnce, "/cv2.*so$", true},
          {kLeakOnce, "/libur_adapter_opencl.so", true},
          {kLeakOnce, "/libpi_opencl.so", true}};
}

Suppression SuggestSuppression(const Finding& finding, const std::vector<Stack>& stacks) {
  const std::string kind(Info(finding.kind).name);
  const auto exactly = [](const std::string& name) {
    std::string pattern = Cat("^", name, "$");
    std::replace_if(
        pattern.begin(), pattern.end(), [](unsigned char c) { return c < 0x20; }, '*');
    return pattern;
  };
  if (finding.kind != Kind::kLeak && finding.kernels.size() == 1) return {kind, exactly(finding.kernels[0])};
  const Stack& stack = stacks[finding.sites.empty() ? kNoStack : finding.sites[0].stack];
  const Frame* frame = stack.UserFrame();
  if (frame && !frame->function.empty() && frame->function != "<module>") return {kind, exactly(frame->function)};
  if (frame && !frame->module.empty())
    return {kind,
            Cat("/", exactly(std::string(BaseName(frame->file.empty() ? frame->module : frame->file))).substr(1))};
  return {kind, exactly(stack.call)};
}

}  // namespace clsan
