#pragma once

#include <cstdint>
#include <iosfwd>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "report/finding.h"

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
};

struct HeaderRecord {
  std::string tool_version{};
  Process process{};
};

struct DeviceRecord {
  std::string name{};
};

// A later record with the same id replaces an earlier one, here and in FindingRecord.
struct StackRecord {
  StackId id = kNoStack;
  Stack stack{};
};

struct FindingRecord {
  uint32_t id = 0;
  Finding finding{};
};

// A later record with the same subject and reason replaces an earlier one.
struct Unchecked {
  std::string what{};
  std::string reason{};
  uint64_t count = 0;
};

struct Totals {
  uint64_t objects = 0;
  uint64_t buffers = 0;
  uint64_t guarded_buffers = 0;
  uint64_t launches = 0;
};

// Present only if the process lived to report.
struct EndRecord {
  Totals totals{};
};

using Record = std::variant<HeaderRecord, DeviceRecord, StackRecord, FindingRecord, Unchecked, EndRecord>;

// The sum of a process's records.
struct Recording {
  HeaderRecord header;
  std::vector<std::string> devices;
  std::map<StackId, Stack> stacks;
  std::map<uint32_t, Finding> findings;
  std::map<std::pair<std::string, std::string>, uint64_t> unchecked;
  std::optional<EndRecord> end;
  bool cut_off = false;  // The file stops in the middle of a record.

  void Apply(Record record);
};

// With its line end.
std::string Serialize(const Record& record);

// Throws InputError, naming the input as `name`.
Recording ReadRecording(std::istream& input, const std::string& name);

}  // namespace clsan
