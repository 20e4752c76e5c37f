#include "report/finding.h"

#include <algorithm>

#include "support/text.h"

namespace clsan {
namespace {

constexpr size_t kMostNames = 16;
constexpr size_t kMostHistorySites = 64;
constexpr size_t kMostKept = 64;

bool IsInstalled(std::string_view path) {
  constexpr std::string_view kPrefixes[] = {"/usr/include/",  "/usr/lib", "/usr/bin/", "/usr/local/include/",
                                            "/usr/local/lib", "/lib/",    "/lib64/",   "<"};
  constexpr std::string_view kParts[] = {"/site-packages/", "/dist-packages/", "/include/c++/", "/CL/",
                                         "/lib/python",     "/opencl.hpp",     "/cl2.hpp",      "/cl.hpp",
                                         "/boost/compute/"};
  return std::any_of(std::begin(kPrefixes), std::end(kPrefixes),
                     [&](auto prefix) { return path.starts_with(prefix); }) ||
         std::any_of(std::begin(kParts), std::end(kParts),
                     [&](auto part) { return path.find(part) != std::string_view::npos; });
}

void AddNames(std::vector<std::string>& names, const std::vector<std::string>& more) {
  for (const std::string& name : more) {
    if (names.size() < kMostNames) AppendUnique(names, name);
  }
}

void AddHistory(std::vector<Site>& history, const Site& site) {
  const auto same = std::find_if(history.begin(), history.end(), [&](const Site& known) {
    return known.stack == site.stack && known.role == site.role;
  });
  if (same != history.end()) {
    same->count += site.count;
  } else if (history.size() < kMostHistorySites) {
    history.push_back(site);
  }
}

// Merges two trees, each listed parent first.
void AddKept(std::vector<Kept>& tree, const std::vector<Kept>& more) {
  std::vector<size_t> first_child = {0};  // By depth: where in `tree` the children of the current ancestor start.
  for (const Kept& kept : more) {
    if (kept.depth >= first_child.size()) continue;  // Its parent did not fit.
    first_child.resize(kept.depth + 1);
    size_t at = first_child.back();
    const auto among_siblings = [&] { return at < tree.size() && tree[at].depth >= kept.depth; };
    while (among_siblings() && (tree[at].depth != kept.depth || tree[at].stack != kept.stack)) ++at;
    if (among_siblings()) {
      tree[at].count += kept.count;
      tree[at].bytes += kept.bytes;
    } else if (tree.size() < kMostKept) {
      tree.insert(tree.begin() + static_cast<ptrdiff_t>(at), kept);
    } else {
      continue;
    }
    first_child.push_back(at + 1);
  }
}

}  // namespace

bool Frame::IsUserSource() const {
  return !file.empty() && !IsInstalled(file) && (module == kPythonModule || !IsInstalled(module));
}

const Frame* Stack::UserFrame() const {
  const auto first = [&](auto test) {
    const auto frame = std::find_if(frames.begin(), frames.end(), test);
    return frame == frames.end() ? nullptr : &*frame;
  };
  for (const Frame* frame : {first([](const Frame& f) { return f.IsUserSource(); }), first([](const Frame& f) {
                               return f.file.empty() && !f.module.empty() && !IsInstalled(f.module);
                             }),
                             first([](const Frame& f) { return !f.function.empty(); })}) {
    if (frame) return frame;
  }
  return frames.empty() ? nullptr : frames.data();
}

void Finding::Absorb(const Finding& other) {
  count += other.count;
  bytes += other.bytes;
  if (!accesses.empty() && !other.accesses.empty()) {
    accesses[0].hits += other.accesses[0].hits;
    accesses[0].reach = std::max(accesses[0].reach, other.accesses[0].reach);
  }
  if (kind != Kind::kLeak) return;  // The first occurrence speaks for the rest.
  if (size != other.size) size = 0;
  AddNames(names, other.names);
  AddNames(kernels, other.kernels);
  for (const Site& site : other.history) AddHistory(history, site);
  AddKept(keeps, other.keeps);
}

std::string Identity(const Finding& finding) {
  std::string identity = Cat(Info(finding.kind).name, "|", finding.object);
  for (const Site& site : finding.sites) identity += Cat("|", site.stack);
  // Generic code launches many kernels from one line, and each needs its own fix.
  if (finding.kind != Kind::kLeak) identity += Cat("|", Join(finding.kernels, "|"));
  // It sets many arguments from one line, too.
  if (finding.kind == Kind::kInvalidCall) identity += Cat("|", Join(finding.names, "|"));
  for (const KernelAccess& access : finding.TellingAccesses())
    identity += Cat("|", access.file, ":", access.line, ":", access.column, "|", access.expression, "|",
                    Join(finding.names, "|"));
  return identity;
}

std::string SizedNoun(std::string_view object, uint64_t size) {
  return size == 0 ? std::string(object) : Cat(size, "-byte ", object);
}

std::string Headline(const Finding& finding) {
  if (finding.kind != Kind::kLeak) return finding.message;
  std::string text = Counted(finding.count, finding.object);
  std::vector<std::string> names = finding.names;
  for (const std::string& kernel : finding.kernels) names.push_back(Quoted(kernel));
  if (!names.empty()) text += Cat(" (", Join(names, ", "), ")");
  if (finding.size != 0) text += Cat(" of ", Counted(finding.size, "byte"));
  text += " never released";
  if (finding.bytes != finding.size) text += Cat(", holding ", Counted(finding.bytes, "byte"), " in all");
  return text;
}

std::vector<std::string> Details(const Finding& finding) {
  std::vector<std::string> lines;
  for (const KernelAccess& access : finding.accesses) {
    std::vector<std::string> ids;
    for (const uint64_t id : access.work_item) ids.push_back(Cat(id));
    const std::string place = Cat("at ", access.file, ":", access.line, ":", access.column, " in ", access.function);
    lines.push_back(access.role.empty()
                        ? place
                        : Cat(access.role, ids.empty() ? "" : Cat(" by work-item (", Join(ids, ", "), ")"), " ", place,
                              ": ", access.expression));
    lines.push_back(Cat("| ", access.text));
    if (!access.role.empty()) continue;
    lines.push_back(Cat("the access is ", access.expression));
    lines.push_back(Cat("first by work-item (", Join(ids, ", "), "); ", Counted(access.hits, "hit")));
    const bool reads =
        finding.kind == Kind::kOutOfBoundsRead || finding.kind == Kind::kReadFromWriteOnly ||
        ((finding.kind == Kind::kMisalignedAccess || finding.kind == Kind::kWrongProof) && !access.is_store);
    lines.push_back(
        Cat(reads ? "clsan made each of these loads give zero" : "clsan dropped each of these stores", kMayDiffer));
  }
  lines.insert(lines.end(), finding.details.begin(), finding.details.end());
  return lines;
}

}  // namespace clsan
