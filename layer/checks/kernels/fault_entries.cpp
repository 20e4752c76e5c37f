#include "checks/kernels/fault_entries.h"

#include <algorithm>

#include "support/text.h"

namespace clsan::kernels {

namespace {

// SPIR-V may lack names.
std::string Called(const std::string& name) { return name.empty() ? "" : Cat(" ", Quoted(name)); }

// False unless the passage has the access's line. Linked units share a name, and #line can repeat a number.
bool Quote(const SourcePassage& passage, KernelAccess& access) {
  constexpr size_t kLongestLine = 200;
  if (passage.file != access.file || access.line < passage.first_line) return false;
  const std::vector<std::string_view> lines = Split(WithoutByteOrderMark(passage.text), "\n");
  const size_t own = access.line - passage.first_line;
  if (own >= lines.size() || Trim(lines[own]) != access.text) return false;
  const size_t first = own - std::min<size_t>(own, kExcerptReach);
  access.excerpt_start = passage.first_line + static_cast<uint32_t>(first);
  for (size_t i = first; i < std::min(lines.size(), own + kExcerptReach + 1); ++i) {
    const std::string_view line = lines[i].substr(0, lines[i].find('\r'));
    access.excerpt.push_back(Cat(line.substr(0, kLongestLine), line.size() > kLongestLine ? "..." : ""));
  }
  return true;
}

}  // namespace

std::optional<Target> FindTarget(const LaunchFacts& launch, uint32_t region) {
  if (const size_t place = region - __clsan_first_allocation;
      launch.allocations && place < launch.allocations->memories.size())
    return Target{region, "", launch.allocations->memories[place], launch.allocations->memories[place]->size};
  const auto listed =
      std::find_if(launch.targets.begin(), launch.targets.end(), [&](const Target& one) { return one.id == region; });
  return listed == launch.targets.end() ? std::nullopt : std::optional(*listed);
}

std::string DescribeRegion(const LaunchFacts& launch, uint32_t region, Finding& finding) {
  if (const std::optional<Target> target = FindTarget(launch, region)) {
    finding = target->memory
                  ? FindingAbout(finding.kind, *target->memory)
                  : Finding{.object = "local argument", .size = target->size, .names = {Quoted(target->name)}};
    finding.details = {Cat(region >= __clsan_first_allocation
                               ? "reached through a pointer"
                               : Cat("argument ", region - __clsan_first_argument, Called(target->name)),
                           "; ")};
    if (!target->memory) return Cat("the ", target->size, "-byte local argument", Called(target->name));
    finding.sites = {{kCreated, target->memory->created}};
    return Mention(*target->memory);
  }
  if (const DeclaredVariable* variable = FindById(launch, &Rewritten::variables, region)) {
    finding = {.object = "variable", .size = variable->size, .names = {Quoted(variable->name)}};
    finding.details = {
        variable->place.line == 0 ? "" : Cat("declared at ", variable->place.file, ":", variable->place.line, "; ")};
    return Cat("the ", variable->size, "-byte ", variable->space, " variable", Called(variable->name));
  }
  finding = {.object = "pointer", .details = {""}};
  return "";
}

void DescribeLaunch(const LaunchFacts& launch, const Fault& fault, const AccessSite& site, Finding& finding) {
  if (fault.first_launch) finding.launches = {fault.first_launch->Named()};
  finding.kernels = {launch.kernel->name};
  finding.details[0] += launch.range.Describe();
  finding.sites.insert(finding.sites.begin(), {"launched", launch.site});
  if (!site.place.file.empty() && !site.place.file.starts_with('/'))
    finding.sites.push_back({"source given", launch.program_created});
}

KernelAccess AccessAt(const LaunchFacts& launch, const AccessSite& site) {
  KernelAccess access{site.place.file, site.place.line, site.place.column,
                      site.function,   site.place.text, site.expression};
  for (const std::shared_ptr<const Rewritten>& unit : launch.units) {
    for (const SourcePassage& passage : unit->passages) {
      if (Quote(passage, access)) return access;
    }
  }
  return access;
}

std::vector<uint64_t> WorkItemOf(const LaunchFacts& launch, const Fault& fault) {
  const Words ids = fault.entry.subspan(__clsan_entry_work_item, launch.range.dimensions);
  return {ids.begin(), ids.end()};
}

}  // namespace clsan::kernels
