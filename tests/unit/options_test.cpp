#include "options/options.h"

#include <random>

#include "support/contains.h"

namespace clsan::test {
namespace {

Options Parsed(std::string_view text) {
  Options options;
  EXPECT_EQ(ParseOptions(text, options), std::vector<std::string>()) << text;
  return options;
}

std::string Problem(std::string_view text) {
  Options options;
  const std::vector<std::string> problems = ParseOptions(text, options);
  EXPECT_EQ(problems.size(), 1U) << text;
  EXPECT_EQ(FormatOptions(options), "") << "a bad entry must change nothing: " << text;
  return problems.empty() ? "" : problems[0];
}

TEST(Options, ReadsEachType) {
  const Options options = Parsed("output=out/run:kernel_checks=1:error_exitcode=7:check=every-launch");
  EXPECT_EQ(options.output, "out/run");
  EXPECT_TRUE(options.kernel_checks);
  EXPECT_EQ(options.error_exitcode, 7U);
  EXPECT_EQ(options.check, "every-launch");
}

TEST(Options, TakesTheSeparatorsOfOtherSanitizers) {
  for (const std::string separator : {":", ",", " ", "\n", "::"}) {
    const Options options = Parsed("stack_depth=3" + separator + "color=never");
    EXPECT_EQ(options.stack_depth, 3U);
    EXPECT_EQ(options.color, "never");
  }
}

TEST(Options, PathKeepsItsSpacesAndCommas) {
  EXPECT_EQ(Parsed("output=my runs, new:color=never").output, "my runs, new");
}

TEST(Options, LastEntryWins) { EXPECT_EQ(Parsed("stack_depth=1:stack_depth=2").stack_depth, 2U); }

TEST(Options, SwitchNeedsNoValue) { EXPECT_TRUE(Parsed("kernel_checks").kernel_checks); }

TEST(Options, UnknownKeyNamesTheNearest) { EXPECT_TRUE(Contains(Problem("ouptut=x"), "did you mean \"output\"")); }

TEST(Options, BadValueSaysWhatWasExpected) {
  for (const std::string value : {"256", "-1", "1x", "", "99999999999999999999999"}) {
    EXPECT_TRUE(Contains(Problem("error_exitcode=" + value), "a number from 0 to 255"));
  }
  EXPECT_TRUE(Contains(Problem("check=sometimes"), "batched|every-launch|off"));
  EXPECT_TRUE(Contains(Problem("kernel_checks=2"), "0 or 1"));
  EXPECT_TRUE(Contains(Problem("output"), "needs a value"));
  EXPECT_TRUE(Contains(Problem("output='open"), "closing quote"));
}

TEST(Options, GoodEntriesSurviveABadOne) {
  Options options;
  EXPECT_EQ(ParseOptions("stack_depth=4:nonsense=1:color=never", options).size(), 1U);
  EXPECT_EQ(options.stack_depth, 4U);
  EXPECT_EQ(options.color, "never");
}

TEST(Options, AnyPathSurvivesFormattingAndParsing) {
  constexpr std::string_view kAwkward = "a/:, ='\"\n\t\\";
  std::mt19937 random(1);
  for (int round = 0; round < 500; ++round) {
    Options options;
    options.stack_depth = random() % 257;
    for (size_t left = random() % 12; left > 0; --left) options.output += kAwkward[random() % kAwkward.size()];
    const Options parsed = Parsed(FormatOptions(options));
    ASSERT_EQ(parsed.output, options.output);
    ASSERT_EQ(parsed.stack_depth, options.stack_depth);
  }
}

}  // namespace
}  // namespace clsan::test
