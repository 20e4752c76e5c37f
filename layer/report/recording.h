#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <iosfwd>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <variant>
#include <vector>

#include "report/finding.h"
#include "report/growth.h"
#include "report/suppressions.h"

// What one process writes as it runs: one record a line. docs/formats.md is the reference.
namespace clsan {

inline constexpr int kRecordingVersion = 1;
inline constexpr size_t kMostRecordBytes = 4 << 20;
inline constexpr int kMostRecordNesting = 16;
inline constexpr const char* kRecordingExtension = ".clsan.jsonl";

struct Process {
  std::string host{};
  uint32_t pid = 0;
  std::string command{};
  uint64_t started_ms = 0;  // Since 1970.
  int64_t rank = -1;        // Under MPI or Slurm.
  std::string program{};    // The command's first word, which may have spaces. Older recordings lack it.

  std::string ProgramPath() const { return program.empty() ? command.substr(0, command.find(' ')) : program; }
  std::string ProgramName() const;

  // Equal in its recording and its snapshots, and in no other's.
  using Key = std::tuple<std::string, uint32_t, uint64_t>;
  Key Identity() const { return {host, pid, started_ms}; }
};

struct HeaderRecord {
  std::string tool_version{};
  Process process{};
  bool kernel_checks = false;            // They were asked for.
  std::map<std::string, bool> checks{};  // Whether each of kOptionalChecks was on. Older recordings do not say.
};

// Which findings the run's options hide. They are all recorded, so a viewer can show them after all.
struct FilterRecord {
  std::vector<Suppression> suppressions{};
  uint64_t min_leak_count = 1;
  bool warn_made_once = false;
};

struct DeviceRecord {
  std::string name{};
  std::string family{};                // Of its driver, as the table of profiles has it.
  std::vector<std::string> profile{};  // Each entry, as the option that would set it.
};

// A later record with the same id replaces an earlier one, here and in FindingRecord. A count of 0 withdraws a finding.
struct StackRecord {
  StackId id = kNoStack;
  Stack stack{};
};

// A short form for programs with very many stacks, which share most of their frames.
struct FrameRecord {
  uint32_t id = 0;
  Frame frame{};
};

struct PackedStackRecord {
  StackId id = kNoStack;
  std::string call{};
  std::vector<uint32_t> frames{};
};

struct FindingRecord {
  uint32_t id = 0;
  Finding finding{};
};

// A stack at which objects are made. It comes before the first sample that counts them.
struct SiteRecord {
  StackId stack = kNoStack;
  std::string object{};
};

// The live objects of each site that has changed since the last sample.
struct SampleRecord {
  // So that it stays within the limit on a record's size. The rest go into another.
  static constexpr size_t kMostSites = 50'000;

  // The next one is taken in the first call after this long. More seldom in a long run, and with many busy sites, so
  // that the recording stays small.
  uint64_t IntervalMs() const { return std::clamp<uint64_t>(std::max<uint64_t>(ms / 100, sites.size() / 4), 50, 5000); }

  uint64_t ms = 0;  // Since the first OpenCL call.
  uint64_t waits = 0;
  // Stack, count, bytes, and the lowest count since the last sample. Here and in LiveObjects, the bytes include those
  // of released buffers that the objects keep alive.
  std::vector<std::array<uint64_t, 4>> sites{};
};

// The first creation at a site, or the one that was made to fail. `ordinal` is what fail_allocation takes.
struct CreationRecord {
  StackId stack = kNoStack;
  uint64_t ordinal = 0;
  bool failed = false;
};

// A later record with the same subject and reason replaces an earlier one.
struct Unchecked {
  std::string what{};
  std::string reason{};
  uint64_t count = 0;
  std::string remedy{};
};

// How `what` starts for kernels that were launched as they were.
inline constexpr std::string_view kWithoutKernelChecks = "kernels without kernel checks";
// What it is if clsan has stopped checking. Leaks are then not reported.
inline constexpr const char* kRestOfTheRun = "the rest of the run";

struct Totals {
  bool operator==(const Totals&) const = default;
  void Add(const Totals& other);

  uint64_t objects = 0;
  uint64_t buffers = 0;
  uint64_t guarded_buffers = 0;
  uint64_t launches = 0;
  uint64_t checked_launches = 0;  // With kernel checks.
  uint64_t checked_kernels = 0;
  uint64_t proved_launches = 0;  // Of the checked ones.
};

// Present only if the process lived to report.
struct EndRecord {
  Totals totals{};
};

// The totals so far, for a process that may never get to its EndRecord.
struct ProgressRecord {
  Totals totals{};
};

// What a site had alive when a process was last heard of.
struct LiveObjects {
  std::string object{};
  StackId stack = kNoStack;
  uint64_t count = 0;
  uint64_t bytes = 0;
};

void SortLargestFirst(std::vector<LiveObjects>& live);

// The launches of one kernel from one site that had not been waited for, as the last of them was.
struct LaunchInFlight {
  std::string kernel{};
  std::string range{};
  std::vector<std::string> arguments{};
  StackId stack = kNoStack;
  uint64_t count = 1;
};

// The process got a signal that ends it.
struct DeathRecord {
  std::string signal{};
  bool is_seen_inside = false;  // Or else only by the launcher, and the rest is not known.
  std::string address{};        // Of a bad access.
  std::vector<LaunchInFlight> launches{};
  bool has_more_launches = false;
  std::vector<LiveObjects> live{};
};

// Written as a test begins, and again under the same id as it ends.
struct TestRecord {
  uint64_t id = 0;
  std::string label{};
  bool ended = false;
  uint64_t ms = 0;  // That it took.
};

// The recording is a picture of a process that was still running.
struct SnapshotRecord {
  uint64_t taken_ms = 0;  // Since 1970.
};

using Record = std::variant<HeaderRecord, DeviceRecord, StackRecord, FindingRecord, Unchecked, EndRecord, FilterRecord,
                            SiteRecord, SampleRecord, CreationRecord, FrameRecord, PackedStackRecord, DeathRecord,
                            TestRecord, SnapshotRecord, ProgressRecord>;

struct SiteState {
  std::string object;
  uint64_t count = 0;
  uint64_t bytes = 0;
  GrowthDetector growth;
};

// The sum of a process's records.
struct Recording {
  HeaderRecord header;
  FilterRecord filter;
  std::vector<DeviceRecord> devices;
  std::map<StackId, SiteState> sites;
  GrowthDetector::Moment now;
  uint64_t next_sample_ms = 0;
  uint64_t last_wait_busy_ms = 0;
  std::vector<SampleRecord> samples;  // Only if it was read from a file: the library has no use for its past.
  std::vector<CreationRecord> creations;
  std::map<StackId, Stack> stacks;
  std::map<StackId, PackedStackRecord> packed_stacks;
  std::map<uint32_t, Frame> frames;
  std::map<uint32_t, Finding> findings;
  std::map<std::pair<std::string, std::string>, Unchecked> unchecked;
  std::optional<Totals> totals;  // The last that are known.
  std::optional<EndRecord> end;
  std::optional<DeathRecord> death;
  std::map<uint64_t, TestRecord> tests;
  std::optional<SnapshotRecord> snapshot;
  bool cut_off = false;  // The file stops in the middle of a record.

  bool HasDevice(const std::string& name) const;
  std::optional<Stack> FindStack(StackId id) const;
  void Apply(Record record);
  std::optional<GrowthDetector::Growth> GrowthAt(const SiteState& site) const;
  std::vector<Finding> GrowthFindings() const;
  // Under an id that no other has.
  void AddFinding(Finding finding);
};

Finding DescribeGrowth(StackId stack, const std::string& object, const GrowthDetector::Growth& growth);

// With its line end.
std::string Serialize(const Record& record);

// Throws InputError, naming the input as `name`.
Recording ReadRecording(std::istream& input, const std::string& name);

// The same for one that is still being written, a part at a time.
class RecordingReader {
 public:
  explicit RecordingReader(std::string name) : name_(std::move(name)) {}

  // Reads to the end. Returns how many bytes it has used: a record that is cut off must be given again.
  size_t ReadOn(std::istream& input, Recording& recording);
  bool HasHeader() const { return has_header_; }

 private:
  std::string name_;
  uint64_t line_number_ = 0;
  bool has_header_ = false;
};

}  // namespace clsan
