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

// Without what stands in these brackets.
std::string Stripped(std::string_view function, std::string_view opening, std::string_view closing) {
  std::string name;
  int depth = 0;
  for (const char c : function) {
    if (opening.find(c) != std::string_view::npos) ++depth;
    if (depth == 0) name += c;
    if (depth > 0 && closing.find(c) != std::string_view::npos) --depth;
  }
  if (name.ends_with(" const")) name.resize(name.size() - 6);
  return name;
}

// Without scope, parameters or template arguments, which the name of an inlined function may lack.
std::string BareName(std::string_view function) {
  const std::string name = Stripped(function, "(<[{", ")>]}");
  return name.substr(name.find_last_of(": ") + 1);
}

// The class or namespace just in front of that, with its template arguments: typed tests differ in nothing else.
std::string Scope(std::string_view function) {
  const std::string name = Stripped(function, "([{", ")]}");
  std::vector<std::string> parts(1);
  int depth = 0;
  for (const char c : name) {
    depth += c == '<' ? 1 : c == '>' ? -1 : 0;
    if (depth == 0 && c == ' ') {
      parts = {""};
    } else if (depth != 0 || c != ':') {
      parts.back() += c;
    } else if (!parts.back().empty()) {
      parts.emplace_back();
    }
  }
  return parts.size() < 2 ? "" : parts[parts.size() - 2];
}

std::string DescribeForVersion1(const Stack& stack) {
  std::vector<std::string> parts;
  for (const Caller& caller : Callers(stack)) {
    if (parts.size() < kMostFrames && (parts.empty() || parts.back() != caller.name)) parts.push_back(caller.name);
  }
  return Cat(stack.call, "<", Join(parts, "<"));
}

std::string DescribeForVersion2(const Stack& stack) {
  std::string text = stack.call;
  for (const Caller& caller : Callers(stack)) text += Cat("<", caller.file, ":", caller.scope, "::", caller.name);
  return text;
}

void Assign(Report& report, std::string ReportedFinding::*fingerprint, std::string (*describe)(const Stack&)) {
  std::map<uint64_t, std::vector<std::pair<std::vector<uint64_t>, ReportedFinding*>>> alike;
  for (ReportedFinding& finding : report.findings) {
    std::string text = Cat(Info(finding.kind).name, "|", finding.object, "|",
                           finding.kind != Kind::kLeak && finding.kernels.size() == 1 ? finding.kernels[0] : "");
    if (!finding.label.empty()) text += Cat("|", finding.label);
    std::vector<uint64_t> lines;
    for (const KernelAccess& access : finding.TellingAccesses()) {
      text += Cat("|", access.function, "|", access.expression);
      lines.insert(lines.end(), {access.line, access.column});
    }
    for (const Site& site : finding.sites) {
      const Stack& stack = report.stacks[site.stack];
      if (!IsSuspect(finding, site)) text += Cat("|", describe(stack));
      for (const Frame& frame : stack.frames) lines.push_back(frame.line != 0 ? frame.line : frame.offset);
    }
    alike[Fnv1a(text)].emplace_back(std::move(lines), &finding);
  }
  for (auto& [hash, findings] : alike) {
    std::sort(findings.begin(), findings.end());
    size_t place = 0;
    for (const auto& [lines, finding] : findings) finding->*fingerprint = Cat(Hex(hash).substr(2), ":", ++place);
  }
}

}  // namespace

bool IsSuspect(const Finding& finding, const Site& site) {
  return !finding.damage.empty() && !finding.kernels.empty() && site.role != kCreated;
}

std::vector<Caller> Callers(const Stack& stack) {
  const bool has_own =
      std::any_of(stack.frames.begin(), stack.frames.end(), [](const Frame& f) { return f.IsUninstalledSource(); });
  std::vector<Caller> callers;
  for (const Frame& frame : stack.frames) {
    if (frame.module.empty() || (has_own && !frame.IsUninstalledSource())) continue;
    const std::string_view module = BaseName(frame.module);
    Caller caller{frame.function.empty() ? std::string(module.substr(0, module.find('.'))) : BareName(frame.function),
                  Scope(frame.function), std::string(BaseName(frame.file)),
                  frame.line != 0 ? frame.line : frame.offset};
    if (callers.empty() || callers.back().name != caller.name || callers.back().scope != caller.scope)
      callers.push_back(std::move(caller));
  }
  return callers;
}

void AssignFingerprints(Report& report) {
  Assign(report, &ReportedFinding::fingerprint, DescribeForVersion1);
  Assign(report, &ReportedFinding::fingerprint_v2, DescribeForVersion2);
}

}  // namespace clsan
