#include "report/recording.h"

#include <array>
#include <istream>

#include "report/json.h"

namespace clsan {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(HeaderRecord, tool_version, process, kernel_checks, checks)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(DeviceRecord, name, family, profile)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StackRecord, id, stack)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FrameRecord, id, frame)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PackedStackRecord, id, call, frames)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FindingRecord, id, finding)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(EndRecord, totals)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ProgressRecord, totals)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Suppression, kind, pattern, builtin)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(FilterRecord, suppressions, min_leak_count, warn_made_once)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SiteRecord, stack, object)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SampleRecord, ms, waits, sites)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CreationRecord, stack, ordinal, failed)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SnapshotRecord, taken_ms)

namespace {

constexpr const char* kFormat = "clsan-recording";

// In the order of Record's alternatives.
constexpr std::array<std::string_view, std::variant_size_v<Record>> kRecordTypes = {
    "header", "device",   "stack", "finding",      "unchecked", "end",  "filter",   "site",
    "sample", "creation", "frame", "packed_stack", "death",     "test", "snapshot", "progress"};

template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <class... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

// Skips types that it does not know, so that a release can add one without a new format version.
template <size_t Index = 0>
void ApplyJson(Recording& recording, const std::string& type, const Json& json) {
  if constexpr (Index < kRecordTypes.size()) {
    if (type == kRecordTypes[Index]) {
      auto record = json.get<std::variant_alternative_t<Index, Record>>();
      if constexpr (std::is_same_v<decltype(record), SampleRecord>) recording.samples.push_back(record);
      return recording.Apply(std::move(record));
    }
    ApplyJson<Index + 1>(recording, type, json);
  }
}

// A line that is not JSON gives a discarded value.
Json Parse(std::string_view line) {
  const auto limit_nesting = [](int depth, Json::parse_event_t event, const Json& value) {
    if (depth > kMostRecordNesting) throw InputError(Cat("nested deeper than the limit of ", kMostRecordNesting));
    // No field takes a fraction, and turning one into an integer can overflow.
    return event != Json::parse_event_t::value || !value.is_number_float();
  };
  return Json::parse(line, limit_nesting, /*allow_exceptions=*/false);
}

void ApplySample(Recording& recording, const SampleRecord& sample) {
  // A sample that comes much later than it was due shows that the program made no call meanwhile.
  constexpr uint64_t kLongestLull = 200;
  GrowthDetector::Moment& now = recording.now;
  now.busy_ms += std::max(now.ms, std::min(sample.ms, recording.next_sample_ms + kLongestLull)) - now.ms;
  now.ms = sample.ms;
  recording.next_sample_ms = sample.ms + sample.IntervalMs();
  if (std::exchange(now.waits, sample.waits) < sample.waits) recording.last_wait_busy_ms = now.busy_ms;
  for (const auto& [stack, count, bytes, floor] : sample.sites) {
    SiteState& site = recording.sites[static_cast<StackId>(stack)];
    site.count = count;
    site.bytes = bytes;
    site.growth.Observe(now, floor, count, bytes);
  }
}

void CheckHeader(const Json& json) {
  if (!json.is_object() || json.value("format", Json()) != kFormat) throw InputError("not a clsan recording");
  const auto version = json.at("version").get<int64_t>();
  if (version > kRecordingVersion) {
    throw InputError(
        Cat("format version ", version, " is newer than this clsan reads (", kRecordingVersion, "); upgrade clsan"));
  }
}

}  // namespace

std::string Process::ProgramName() const { return std::string(BaseName(ProgramPath())); }

void Totals::Add(const Totals& other) {
  objects += other.objects;
  buffers += other.buffers;
  guarded_buffers += other.guarded_buffers;
  launches += other.launches;
  checked_launches += other.checked_launches;
  checked_kernels += other.checked_kernels;
  proved_launches += other.proved_launches;
}

void SortLargestFirst(std::vector<LiveObjects>& live) {
  std::stable_sort(live.begin(), live.end(), [](const auto& a, const auto& b) {
    return std::tie(a.bytes, a.count) > std::tie(b.bytes, b.count);
  });
}

bool Recording::HasDevice(const std::string& name) const {
  return std::any_of(devices.begin(), devices.end(), [&](const DeviceRecord& device) { return device.name == name; });
}

std::optional<Stack> Recording::FindStack(StackId id) const {
  if (const auto whole = stacks.find(id); whole != stacks.end()) return whole->second;
  const auto packed = packed_stacks.find(id);
  if (packed == packed_stacks.end()) return std::nullopt;
  Stack stack{packed->second.call};
  for (const uint32_t frame : packed->second.frames)
    stack.frames.push_back(frames.contains(frame) ? frames.at(frame) : Frame());
  return stack;
}

void Recording::Apply(Record record) {
  std::visit(Overloaded{
                 [&](HeaderRecord& r) { header = std::move(r); },
                 [&](DeviceRecord& r) {
                   if (!HasDevice(r.name)) devices.push_back(std::move(r));
                 },
                 [&](StackRecord& r) { stacks[r.id] = std::move(r.stack); },
                 [&](FrameRecord& r) { frames[r.id] = std::move(r.frame); },
                 [&](PackedStackRecord& r) { packed_stacks[r.id] = std::move(r); },
                 [&](FindingRecord& r) { findings[r.id] = std::move(r.finding); },
                 [&](Unchecked& r) { unchecked[std::pair(r.what, r.reason)] = r; },
                 [&](EndRecord& r) { totals = end.emplace(r).totals; },
                 [&](ProgressRecord& r) { totals = r.totals; },
                 [&](FilterRecord& r) { filter = std::move(r); },
                 [&](SiteRecord& r) { sites[r.stack].object = std::move(r.object); },
                 [&](SampleRecord& r) { ApplySample(*this, r); },
                 [&](CreationRecord& r) { creations.push_back(r); },
                 [&](DeathRecord& r) { death = std::move(r); },
                 [&](TestRecord& r) { tests[r.id] = std::move(r); },
                 [&](SnapshotRecord& r) { snapshot = r; },
             },
             record);
}

std::optional<GrowthDetector::Growth> Recording::GrowthAt(const SiteState& site) const {
  return site.growth.Verdict(last_wait_busy_ms, now.waits);
}

std::vector<Finding> Recording::GrowthFindings() const {
  std::vector<Finding> growing;
  for (const auto& [stack, site] : sites) {
    if (const auto growth = GrowthAt(site)) growing.push_back(DescribeGrowth(stack, site.object, *growth));
  }
  return growing;
}

void Recording::AddFinding(Finding finding) {
  findings[findings.empty() ? 1 : findings.rbegin()->first + 1] = std::move(finding);
}

Finding DescribeGrowth(StackId stack, const std::string& object, const GrowthDetector::Growth& growth) {
  const uint64_t per_minute = growth.objects * 60'000 / std::max<uint64_t>(growth.ms, 1);
  const std::string rate = per_minute >= 600 ? Cat(per_minute / 60, " a second") : Cat(per_minute, " a minute");
  return {
      .kind = Kind::kGrowth,
      .message = Cat("live ", object, "s from one site keep rising, by about ", rate, ", to ", growth.alive,
                     growth.bytes == 0 ? "" : Cat(" that hold ", Counted(growth.bytes, "byte"))),
      .object = object,
      .bytes = growth.bytes,
      .details = {Cat(growth.objects, " more in ", growth.ms, " ms, across ", growth.waits, " of the program's waits")},
      .sites = {{kCreated, stack}}};
}

std::string Serialize(const Record& record) {
  Json json = std::visit([](const auto& alternative) { return Json(alternative); }, record);
  json["type"] = kRecordTypes[record.index()];
  if (std::holds_alternative<HeaderRecord>(record)) {
    json["format"] = kFormat;
    json["version"] = kRecordingVersion;
  }
  return Dump(json) + '\n';
}

size_t RecordingReader::ReadOn(std::istream& input, Recording& recording) {
  const std::unique_ptr<char[]> buffer(new char[kMostRecordBytes + 1]);
  size_t used = 0;
  recording.cut_off = false;
  for (size_t length = 0; input.peek() != std::istream::traits_type::eof(); used += length, ++line_number_) {
    try {
      if (!input.getline(buffer.get(), kMostRecordBytes + 1)) {
        throw InputError(
            Cat(has_header_ ? "" : "not a clsan recording: ", "longer than the limit of ", kMostRecordBytes, " bytes"));
      }
      length = static_cast<size_t>(input.gcount());
      const std::string_view line(buffer.get(), length - (input.eof() ? 0 : 1));
      if (Trim(line).empty()) continue;
      const Json json = Parse(line);
      if (!std::exchange(has_header_, true)) CheckHeader(json);
      if (json.is_discarded()) {
        recording.cut_off = (input >> std::ws).eof();
        if (!recording.cut_off) throw InputError("damaged record");
        break;
      }
      ApplyJson(recording, json.at("type").get<std::string>(), json);
    } catch (const Json::exception& error) {
      throw InputError(Cat(name_, ":", line_number_ + 1, ": damaged record: ", error.what()));
    } catch (const InputError& error) {
      throw InputError(Cat(name_, ":", line_number_ + 1, ": ", error.what()));
    }
  }
  return used;
}

Recording ReadRecording(std::istream& input, const std::string& name) {
  Recording recording;
  RecordingReader reader(name);
  reader.ReadOn(input, recording);
  if (!reader.HasHeader()) throw InputError(Cat(name, ": not a clsan recording: the file is empty"));
  return recording;
}

}  // namespace clsan
