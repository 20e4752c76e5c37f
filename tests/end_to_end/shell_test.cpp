// The manual page and the completion, which are both made from --help.

#include "end_to_end/modes.h"
#include "support/contains.h"

namespace clsan::test {
namespace {

std::string Complete(const Command& words) {
  const char* script = R"(source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _clsan "$1"; echo "${COMPREPLY[*]}")";
  return Execute(Command{"bash", "-c", script, DataPath("completion.bash"), ClsanPath()} + words).out;
}

TEST(Completion, OffersFlagsValuesAndCommands) {
  EXPECT_EQ(Complete({"--kernel-c"}), "--kernel-checks --kernel-cache\n");
  EXPECT_EQ(Complete({"--check", "e"}), "every-launch\n");
  EXPECT_EQ(Complete({"--color", "=", "a"}), "auto always\n");
  EXPECT_EQ(Complete({"report", "--format", "j"}), "json junit\n");
  EXPECT_EQ(Complete({"report", "run", "--base"}), "--baseline\n");
  EXPECT_TRUE(Contains(Complete({"doct"}), "doctor"));
  EXPECT_TRUE(Contains(Complete({"--output", "run", "--", "shop"}), "shopt"));
}

TEST(Completion, LeavesFilesAndTheProgramsFlagsToTheShell) {
  EXPECT_EQ(Complete({"--output", "--k"}), "\n");
  EXPECT_EQ(Complete({"--kernel-checks", "program", "--k"}), "\n");
}

TEST(Manual, HasTheOptionsOfBothCommands) {
  const std::string manual = ReadFile(BuildFolder() + "/tools/clsan.1");
  EXPECT_TRUE(Contains(manual, ".TP\n.B \\-\\-kernel\\-checks\nCheck each access"));
  EXPECT_TRUE(Contains(manual, ".TP\n.B \\-\\-baseline PATH\nRecordings"));
}

}  // namespace
}  // namespace clsan::test
