// The clsan command, on programs that need no OpenCL driver.

#include <csignal>
#include <filesystem>

#include "end_to_end/modes.h"
#include "support/contains.h"

namespace clsan::test {
namespace {

Outcome Clsan(const Command& arguments, const Environment& environment = {}) {
  return Execute(Command{ClsanPath()} + arguments, environment);
}

void ExpectRefused(const Outcome& outcome, const std::string& message, int status = kBadInputStatus) {
  EXPECT_EQ(outcome.status, status);
  EXPECT_TRUE(Contains(outcome.err, message));
  EXPECT_EQ(outcome.out, "") << "the program must not start";
}

std::string Sample() { return DataPath("version1.clsan.jsonl"); }

TEST(Command, HelpListsTheFlags) {
  const Outcome outcome = Clsan({"--help"});
  EXPECT_EQ(outcome.status, 0);
  for (const char* word : {"Usage: clsan", "--output", "--error-exitcode", "--kernel-checks", "clsan report"}) {
    EXPECT_TRUE(Contains(outcome.out, word));
  }
}

TEST(Command, Version) {
  const Outcome outcome = Clsan({"--version"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.out, "clsan " CLSAN_VERSION "\n");
}

TEST(Command, NoProgram) { ExpectRefused(Clsan({}), "no program to run"); }

TEST(Command, MissingProgram) {
  const TemporaryFolder folder;
  ExpectRefused(Clsan({folder / "absent"}), folder / "absent", 127);
}

TEST(Command, ProgramThatIsNotExecutable) {
  const TemporaryFolder folder;
  WriteFile(folder / "text", "words");
  ExpectRefused(Clsan({folder / "text"}), folder / "text", 126);
}

TEST(Command, UnknownOption) { ExpectRefused(Clsan({"--ouptut=x", "echo", "ran"}), "did you mean --output?"); }

TEST(Command, BadValue) {
  ExpectRefused(Clsan({"--error-exitcode", "many", "echo", "ran"}), "--error-exitcode: expected a number");
}

TEST(Command, BadOptionInTheEnvironment) {
  ExpectRefused(Clsan({"echo", "ran"}, {{"CLSAN_OPTIONS", "colour=never"}}), "did you mean \"color\"");
}

TEST(Command, UnwritableOutput) {
  const TemporaryFolder folder;
  WriteFile(folder / "file", "");  // Permissions would not stop root.
  ExpectRefused(Clsan({"--output", folder / "file/below", "echo", "ran"}), "cannot write to output folder");
}

TEST(Command, SaysWhenNothingWasIntercepted) {
  const Outcome outcome = Clsan({"true"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_TRUE(Contains(outcome.err, "no OpenCL call was intercepted. Likely causes"));
  EXPECT_FALSE(Contains(outcome.err, "SUMMARY"));
}

TEST(Command, EndsAsTheProgramDid) {
  EXPECT_EQ(Clsan({"sh", "-c", "exit 5"}).status, 5);
  EXPECT_EQ(Clsan({"sh", "-c", "kill -TERM $$"}).signal, SIGTERM);
}

TEST(Command, PassesArgumentsVerbatim) {
  const Command printer = {"printf", "<%s>", "--help", "", "a b", "[x,y]", "--", "--output=z", "-", "'$*'"};
  for (const Command& flags : {Command{}, Command{"--"}, Command{"--color", "never"}}) {
    EXPECT_EQ(Clsan(flags + printer).out, "<--help><><a b><[x,y]><--><--output=z><-><'$*'>");
  }
}

TEST(Command, LeavesNoTemporaryFiles) {
  const TemporaryFolder folder;
  EXPECT_EQ(Clsan({"true"}, {{"TMPDIR", folder.Path()}}).status, 0);
  EXPECT_TRUE(std::filesystem::is_empty(folder.Path()));
}

TEST(Viewer, ShowsARecordingFromAnotherMachine) {
  const Outcome outcome = Clsan({"report", Sample()});
  EXPECT_EQ(outcome.status, kErrorStatus);
  EXPECT_EQ(outcome.out, ReadFile(DataPath("version1.txt")));
}

TEST(Viewer, CountsAFileThatIsNamedTwiceOnce) {
  EXPECT_EQ(Clsan({"report", Sample(), DataPath("")}).out, ReadFile(DataPath("version1.txt")));
}

TEST(Viewer, RefusesBadInput) {
  const TemporaryFolder folder;
  ExpectRefused(Clsan({"report"}), "no recording to show");
  ExpectRefused(Clsan({"report", folder.Path()}), "no recordings");
  ExpectRefused(Clsan({"report", folder / "absent"}), "cannot read");
  ExpectRefused(Clsan({"report", DataPath("version1.txt")}), "not a clsan recording");
  ExpectRefused(Clsan({"report", "--format", "pdf", Sample()}), "pdf");
}

}  // namespace
}  // namespace clsan::test
