#include "report/recording.h"

#include <sstream>

#include "support/contains.h"
#include "support/files.h"
#include "support/test_files.h"

namespace clsan::test {
namespace {

Recording Read(const std::string& text) {
  std::istringstream input(text);
  return ReadRecording(input, "input");
}

std::string Refusal(const std::string& text) {
  try {
    Read(text);
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

std::string Header() { return Serialize(HeaderRecord{}); }
std::string Sample() { return ReadFile(DataPath("version1.clsan.jsonl")); }

// Users keep recordings, so the sample must stay as it is. A new format version gets a new sample.
TEST(Recording, ReadsVersion1) {
  const Recording recording = Read(Sample());
  EXPECT_EQ(recording.header.process.host, "workstation");
  ASSERT_EQ(recording.devices.size(), 1U);
  EXPECT_EQ(recording.devices[0].name, "Example GPU");
  EXPECT_EQ(recording.stacks.at(2).frames.at(0).build_id, "0123abcd");
  EXPECT_TRUE(recording.stacks.at(2).frames.at(0).inlined);
  EXPECT_EQ(recording.findings.at(1).kind, Kind::kOutOfBoundsWrite);
  EXPECT_EQ(recording.findings.at(1).damage.at(0).last, 4095);
  EXPECT_EQ(recording.findings.at(2).keeps.at(0).object, "context");
  ASSERT_TRUE(recording.end);
  EXPECT_EQ(recording.end->totals.guarded_buffers, 2U);
}

TEST(Recording, RoundTripKeepsAwkwardValues) {
  const Finding written{.kind = Kind::kOverRelease,
                        .count = UINT64_MAX,
                        .message = "two\nlines, \"quotes\" and \u00e9",
                        .sites = {{"used", 7, 2, "note"}},
                        .damage = {{.first = -4096, .last = -1, .reaches_edge = true}}};
  const Finding read = Read(Header() + Serialize(FindingRecord{3, written})).findings.at(3);
  EXPECT_EQ(read.kind, written.kind);
  EXPECT_EQ(read.count, written.count);
  EXPECT_EQ(read.message, written.message);
  EXPECT_EQ(read.sites.at(0).note, "note");
  EXPECT_EQ(read.damage.at(0).first, -4096);
  EXPECT_TRUE(read.damage.at(0).reaches_edge);
}

TEST(Recording, ReplacesBytesThatAreNotUtf8) {
  EXPECT_EQ(Read(Header() + Serialize(DeviceRecord{"a\xFFz"})).devices.at(0).name, "a\uFFFDz");
}

TEST(Recording, LaterRecordReplacesAnEarlierOne) {
  const Recording recording =
      Read(Header() + Serialize(FindingRecord{1, {.count = 1}}) + Serialize(FindingRecord{1, {.count = 8}}));
  ASSERT_EQ(recording.findings.size(), 1U);
  EXPECT_EQ(recording.findings.at(1).count, 8U);
}

TEST(Recording, SkipsUnknownRecordTypes) {
  EXPECT_TRUE(Read(Header() + "{\"type\":\"from-the-future\"}\n" + Serialize(EndRecord{})).end);
}

TEST(Recording, CutAnywhereKeepsItsWholeRecords) {
  const std::string sample = Sample();
  for (size_t size = sample.find('\n'); size < sample.size() - 1; size += 37) {
    const Recording recording = Read(sample.substr(0, size));
    EXPECT_EQ(recording.header.process.pid, 4711U);
    EXPECT_EQ(recording.cut_off, sample[size] != '\n' && sample[size - 1] != '\n') << size;
    EXPECT_FALSE(recording.end);
  }
}

TEST(Recording, RefusesANumberThatIsNoInteger) {
  std::istringstream input(R"({"type":"header","format":"clsan-recording","version":1e108})");
  EXPECT_THROW(ReadRecording(input, "file"), InputError);
}

TEST(Recording, RefusesOtherFiles) {
  for (const char* text : {"", "plain text\n", "[1]\n", "{\"format\":\"other\"}\n"}) {
    EXPECT_TRUE(Contains(Refusal(text), "not a clsan recording"));
  }
}

TEST(Recording, RefusesANewerVersion) {
  EXPECT_TRUE(Contains(Refusal(R"({"format":"clsan-recording","type":"header","version":999})"), "upgrade clsan"));
}

TEST(Recording, NamesTheDamagedLine) {
  for (const char* line : {"{broken\n", "{}\n", "7\n", "{\"type\":\"stack\",\"id\":\"x\"}\n"}) {
    EXPECT_TRUE(Contains(Refusal(Header() + line + Serialize(EndRecord{})), "input:2: damaged record"));
  }
}

TEST(Recording, LimitsTheSizeAndDepthOfARecord) {
  EXPECT_TRUE(Contains(Refusal(Header() + std::string(kMostRecordBytes + 1, 'x')), "longer than the limit"));
  EXPECT_TRUE(Contains(Refusal(Header() + std::string(1000, '[')), "nested deeper"));
}

}  // namespace
}  // namespace clsan::test
