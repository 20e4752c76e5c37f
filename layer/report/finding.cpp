#include "report/finding.h"

#include <algorithm>

#include "report/names.h"
#include "support/text.h"

namespace clsan {
namespace {

constexpr size_t kMostNames = 16;
constexpr size_t kMostHistorySites = 64;
constexpr size_t kMostKept = 64;
constexpr uint64_t kLargeLeakBytes = 1 << 20;

constexpr const char* kNoDebugInformation =
    "its SPIR-V has no debug information; compile with -g to get the file and line";
constexpr const char* kLostLine = "the optimizer has lost its line; -O0 keeps that";

std::string PlaceOf(const KernelAccess& access) {
  const std::string line = access.line == 0 ? "" : Cat(":", access.line, ":", access.column);
  return Cat(access.file.empty() ? "" : Cat("at ", access.file, line, " "), "in ", Shorten(access.function));
}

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

// conda's libraries have debug information, which names the machine that built them.
bool WasBuiltForConda(std::string_view file) {
  return file.starts_with("/usr/local/src/conda/") || file.starts_with("/home/conda/feedstock_root/") ||
         file.find("/conda-bld/") != std::string_view::npos;
}

std::string DescribeLaunch(const NamedLaunch& launch, bool is_only) {
  const std::string kernel = is_only ? "this kernel" : WithReadableNames(Cat("kernel ", Quoted(launch.kernel)));
  const std::string scalars = launch.scalars.empty() ? "" : Cat(", with ", Join(launch.scalars, ", "));
  if (launch.number == 0) return Cat("first in a launch of ", kernel, scalars);
  return Cat("first in launch ", launch.kernel_number, " of ", kernel,
             launch.number == launch.kernel_number ? "" : Cat(" (", launch.number, " of the process)"), scalars);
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

bool Frame::IsSyclRuntime() const {
  constexpr std::string_view kLibraries[] = {"libsycl.", "libur_", "libpi_"};
  return file.find("/include/sycl/") != std::string::npos ||
         (file.empty() && (IsInNamespace(function, "sycl::") || function.starts_with("_ZN4sycl"))) ||
         std::any_of(std::begin(kLibraries), std::end(kLibraries),
                     [&](auto library) { return BaseName(module).starts_with(library); });
}

bool Frame::IsInterpreter() const {
  std::string_view name = BaseName(module);
  name.remove_prefix(name.starts_with("lib") ? 3 : 0);
  return name == "python" || name.starts_with("python3");
}

bool Frame::IsTestRunner() const {
  return file.find("/_pytest/") != std::string::npos || file.find("/pluggy/") != std::string::npos ||
         IsInNamespace(function, "testing::");
}

bool Frame::IsUserSource() const {
  return IsUninstalledSource() && !IsSyclRuntime() && !IsInterpreter() && !IsTestRunner() && !WasBuiltForConda(file);
}

bool Frame::IsUninstalledSource() const {
  return !file.empty() && !IsInstalled(file) && (module == kPythonModule || !IsInstalled(module));
}

const Frame* Stack::UserFrame() const {
  const auto first = [&](auto test) {
    const auto frame = std::find_if(frames.begin(), frames.end(), test);
    return frame == frames.end() ? nullptr : &*frame;
  };
  for (const Frame* frame : {first([](const Frame& f) { return f.IsUserSource(); }), first([](const Frame& f) {
                               return f.file.empty() && !f.module.empty() && !IsInstalled(f.module) &&
                                      !f.IsSyclRuntime() && !f.IsInterpreter();
                             }),
                             first([&](const Frame& f) {
                               return !f.function.empty() &&
                                      (f.module == kPythonModule || f.module == frames[0].module);
                             })}) {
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
  made_once = made_once && other.made_once;
  AddNames(names, other.names);
  AddNames(kernels, other.kernels);
  for (const Site& site : other.history) AddHistory(history, site);
  AddKept(keeps, other.keeps);
}

std::string Identity(const Finding& finding) { return Cat(IdentityWithoutLabel(finding), "\n", finding.label); }

bool IsSmallAndMadeOnce(const Finding& finding) { return finding.made_once && finding.bytes < kLargeLeakBytes; }

std::string IdentityWithoutLabel(const Finding& finding) {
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

std::string DescribeLeaked(const Finding& leak) {
  constexpr size_t kMostShown = 6;
  std::vector<std::string> names = leak.names;
  for (const std::string& kernel : leak.kernels) names.push_back(WithReadableNames(Quoted(kernel)));
  if (names.size() > kMostShown) {
    names.resize(kMostShown);
    names.emplace_back("...");
  }
  return Cat(Counted(leak.count, leak.object), names.empty() ? "" : Cat(" (", Join(names, ", "), ")"),
             leak.size == 0 ? "" : Cat(" of ", Counted(leak.size, "byte")));
}

std::string Headline(const Finding& finding) {
  if (finding.kind != Kind::kLeak) return WithReadableNames(finding.message);
  return Cat(DescribeLeaked(finding), " ", finding.message.empty() ? "never released" : finding.message,
             finding.bytes == finding.size ? "" : Cat(", holding ", Counted(finding.bytes, "byte"), " in all"));
}

std::string DescribeWorkItem(const std::vector<uint64_t>& ids) {
  std::vector<std::string> numbers;
  numbers.reserve(ids.size());
  for (const uint64_t id : ids) numbers.push_back(Cat(id));
  return Cat("(", Join(numbers, ", "), ")");
}

std::vector<std::string> Details(const Finding& finding) {
  std::vector<std::string> lines;
  if (!finding.label.empty()) lines.push_back(Cat("during ", finding.label));
  for (const KernelAccess& access : finding.accesses) {
    const std::string work_item = Cat("by work-item ", DescribeWorkItem(access.work_item));
    lines.push_back(access.role.empty()
                        ? PlaceOf(access)
                        : Cat(access.role, access.work_item.empty() ? "" : " " + work_item, " ", PlaceOf(access),
                              access.expression.empty() ? "" : ": ", access.expression));
    if (!access.text.empty()) lines.push_back(Cat("| ", access.text));
    if (access.line == 0) AppendUnique<std::string>(lines, access.file.empty() ? kNoDebugInformation : kLostLine);
    if (!access.role.empty()) continue;
    if (!access.expression.empty()) lines.push_back(Cat("the access is ", access.expression));
    lines.push_back(Cat("first ", work_item, "; ", Counted(access.hits, "hit")));
    const bool reads =
        finding.kind == Kind::kOutOfBoundsRead || finding.kind == Kind::kReadFromWriteOnly ||
        ((finding.kind == Kind::kMisalignedAccess || finding.kind == Kind::kWrongProof) && !access.is_store);
    lines.push_back(
        Cat(reads ? "clsan made each of these loads give zero" : "clsan dropped each of these stores", kMayDiffer));
  }
  for (const std::string& detail : finding.details) lines.push_back(WithReadableNames(detail));
  for (const NamedLaunch& launch : finding.launches) {
    if (launch.number != 0 || !launch.scalars.empty())
      lines.push_back(DescribeLaunch(launch, finding.kernels.size() == 1 && finding.launches.size() == 1));
  }
  return lines;
}

}  // namespace clsan
