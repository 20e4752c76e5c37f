#include "report/report.h"

#include "report/listing.h"
#include "support/contains.h"

namespace clsan::test {
namespace {

StackRecord StackAt(StackId id, uint32_t line, uint64_t offset = 0) {
  return {id, {"clCreateBuffer", {{.offset = offset, .function = "f", .file = "a.c", .line = line}}, true}};
}

FindingRecord Leak(uint32_t id, StackId stack, uint64_t bytes, std::vector<Kept> keeps = {}) {
  return {id,
          {.object = "buffer", .size = bytes, .bytes = bytes, .sites = {{kCreated, stack}}, .keeps = std::move(keeps)}};
}

FindingRecord Overrun(uint32_t id, StackId stack, const std::string& kernel) {
  return {id,
          {.kind = Kind::kOutOfBoundsWrite, .message = kernel, .kernels = {kernel}, .sites = {{"launched", stack}}}};
}

Report Merge(const std::vector<std::vector<Record>>& processes) {
  std::vector<Recording> recordings;
  for (const std::vector<Record>& records : processes) {
    recordings.emplace_back();
    for (const Record& record : records) recordings.back().Apply(record);
  }
  Symbolizer symbolizer;
  return BuildReport(recordings, symbolizer);
}

TEST(Report, MergesOneLineAcrossProcessesAndAddresses) {
  const Report report = Merge({{StackAt(1, 10, 0x100), Leak(1, 1, 30)}, {StackAt(9, 10, 0x200), Leak(1, 9, 12)}});
  ASSERT_EQ(report.findings.size(), 1U);
  EXPECT_EQ(Headline(report.findings[0]), "2 buffers never released, holding 42 bytes in all");
  EXPECT_EQ(report.findings[0].processes, (std::vector<size_t>{0, 1}));
}

TEST(Report, KeepsApartDifferentLinesWithTheSameId) {
  EXPECT_EQ(Merge({{StackAt(1, 10), Leak(1, 1, 8)}, {StackAt(1, 11), Leak(1, 1, 8)}}).findings.size(), 2U);
}

TEST(Report, KeepsApartKernelsLaunchedFromOneLine) {
  EXPECT_EQ(Merge({{StackAt(1, 10), Overrun(1, 1, "a"), Overrun(2, 1, "b")}}).findings.size(), 2U);
}

TEST(Report, RanksCorruptionFirstAndLeaksByBytes) {
  const Report report = Merge({{StackAt(1, 10), StackAt(2, 20), Leak(1, 1, 5), Leak(2, 2, 500), Overrun(3, 1, "a")}});
  ASSERT_EQ(report.findings.size(), 3U);
  EXPECT_EQ(report.findings[0].kind, Kind::kOutOfBoundsWrite);
  EXPECT_EQ(report.findings[1].bytes, 500U);
}

TEST(Report, MergesWhatLeaksKeepAliveAsTrees) {
  const Report report = Merge({{StackAt(1, 10), StackAt(2, 20), StackAt(3, 30), StackAt(4, 40),
                                Leak(1, 1, 0, {{"program", 2, 0, 1}, {"queue", 4, 0, 1}}),
                                Leak(2, 1, 0, {{"program", 2, 0, 1}, {"context", 3, 1, 1}})}});
  std::string tree;
  for (const Kept& kept : report.findings.at(0).keeps) {
    tree += std::string(kept.depth, '>') + kept.object + std::to_string(kept.count) + ' ';
  }
  EXPECT_EQ(tree, "program2 >context1 queue1 ");
}

TEST(Report, AddsUpTotalsAndSkips) {
  const Report report = Merge(
      {{Unchecked{"x", "why", 2}, EndRecord{{.objects = 3}}}, {Unchecked{"x", "why", 5}, EndRecord{{.objects = 4}}}});
  EXPECT_EQ(report.totals.objects, 7U);
  ASSERT_EQ(report.unchecked.size(), 1U);
  EXPECT_EQ(report.unchecked[0].count, 7U);
}

TEST(Report, SaysWhenAProcessDidNotReachItsEnd) {
  EXPECT_TRUE(Contains(FormatText(Merge({{HeaderRecord{}}}), {}), "INCOMPLETE"));
  EXPECT_FALSE(Contains(FormatText(Merge({{HeaderRecord{}, EndRecord{}}}), {}), "INCOMPLETE"));
}

TEST(Report, SurvivesAMissingStack) {
  EXPECT_TRUE(Contains(FormatText(Merge({{Leak(1, 99, 8)}}), {}), "(not recorded)"));
}

TEST(Report, SendsNoControlCharacterOfARecordingToTheTerminal) {
  const std::string text = FormatText(Merge({{Overrun(1, kNoStack, "name\033[2J")}}), {});
  EXPECT_TRUE(Contains(text, "name"));
  EXPECT_FALSE(Contains(text, "\033"));
}

}  // namespace
}  // namespace clsan::test
