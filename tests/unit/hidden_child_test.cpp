#include "support/hidden_child.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>

#include "support/test_files.h"

namespace clsan::test {
namespace {

class HiddenChild : public testing::Test {
 protected:
  ChildEnding RunScript(const std::string& commands, uint64_t most_seconds = 30) {
    WriteFile(script_, "#!/bin/sh\n" + commands);
    chmod(script_.c_str(), 0700);
    WriteFile(folder_ / "in", "question\n");
    const int input = open((folder_ / "in").c_str(), O_RDONLY | O_CLOEXEC);
    const int output = open((folder_ / "out").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    const ChildEnding ending = RunHiddenChild(script_, input, output, most_seconds);
    EXPECT_EQ(close(input), 0);
    EXPECT_EQ(close(output), 0);
    return ending;
  }

  std::string Output() const { return ReadFile(folder_ / "out"); }

 private:
  const TemporaryFolder folder_;
  const std::string script_ = folder_ / "script";
};

TEST_F(HiddenChild, AnswersAndLeavesNothingToReap) {
  const ChildEnding ending = RunScript("read word; echo \"$word answered\"; exit 3");
  EXPECT_EQ(ending.error, 0);
  EXPECT_EQ(WEXITSTATUS(ending.status), 3);
  EXPECT_EQ(Output(), "question answered\n");
  EXPECT_EQ(waitpid(-1, nullptr, WNOHANG | __WALL), -1);
}

TEST_F(HiddenChild, IsKilledWhenItTakesTooLong) { EXPECT_TRUE(RunScript("exec sleep 60", 1).timed_out); }

}  // namespace
}  // namespace clsan::test
