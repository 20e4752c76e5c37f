#include "report/fingerprint.h"

#include <algorithm>
#include <map>
#include "support/text.h"

namespace clsan {
namespace {

constexpr size_t kMostFrames = 4;

uint64_t Fnv1a(std::string_view text) {
  uint64_t hash = 0xCBF29CE484222325;
  for (const char c : text) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001B3;
  return hash;
}

// Without scope, parameters or template arguments, which the name of an inlined function may lack.
std::string BareName(std::string_view function) {
  std::string name;
  int depth = 0;
  for (const char c : function) {
    if (c == '(' || c == '<' || c == '[' || c == '{') ++depth;
    if (depth == 0) name += c;
    if (depth > 0 && (c == ')' || c == '>' || c == ']' || c == '}')) --depth;
  }
  if (name.ends_with(" const")) name.resize(name.size() - 6);
  return name.substr(name.find_last_of(": ") + 1);
}

// The user's own frames where there are any: a library's change with its version.
std::string Describe(const Stack& stack) {
  const bool has_own =
      std::any_of(stack.frames.begin(), stack.frames.end(), [](const Frame& f) { return f.IsUserSource(); });
  std::vector<std::string> parts;
  for (const Frame& frame : stack.frames) {
    if (parts.size() == kMostFrames || frame.module.empty() || (has_own && !frame.IsUserSource())) continue;
    const std::string_view module = BaseName(frame.module);
    const std::string part =
        frame.function.empty() ? std::string(module.substr(0, module.find('.'))) : BareName(frame.function);
    if (parts.empty() || parts.back() != part) parts.push_back(part);
  }
  return Cat(stack.call, "<", Join(parts, "<"));
}

}  // namespace

void AssignFingerprints(Report& report) {
  std::map<uint64_t, std::vector<std::pair<std::vector<uint64_t>, ReportedFinding*>>> alike;
  for (ReportedFinding& finding : report.findings) {
    // Which other launches are suspects depends on timing.
    const bool has_suspects = !finding.damage.empty() && !finding.kernels.empty();
    std::string text = Cat(Info(finding.kind).name, "|", finding.object, "|",
                           finding.kind != Kind::kLeak && finding.kernels.size() == 1 ? finding.kernels[0] : "");
    std::vector<uint64_t> lines;
    for (const KernelAccess& access : finding.accesses) {
      text += Cat("|", access.function, "|", access.expression);
      lines.insert(lines.end(), {access.line, access.column});
    }
    for (const Site& site : finding.sites) {
      const Stack& stack = report.stacks[site.stack];
      if (!has_suspects || site.role == kCreated) text += Cat("|", Describe(stack));
      for (const Frame& frame : stack.frames) lines.push_back(frame.line != 0 ? frame.line : frame.offset);
    }
    alike[Fnv1a(text)].emplace_back(std::move(lines), &finding);
  }
  for (auto& [hash, findings] : alike) {
    std::sort(findings.begin(), findings.end());
    size_t place = 0;
    for (const auto& [lines, finding] : findings) finding->fingerprint = Cat(Hex(hash).substr(2), ":", ++place);
  }
}

}  // namespace clsan
