// The suppression format, and what a rule matches.

#include "report/suppressions.h"
#include <gtest/gtest.h>
#include "support/contains.h"
#include "support/files.h"
#include "support/test_files.h"

namespace clsan::test {
namespace {

TEST(Suppressions, PatternsAreThoseOfLeakSanitizer) {
  EXPECT_TRUE(MatchesPattern("foo", "libfoo.so"));
  EXPECT_TRUE(MatchesPattern("^lib*.so$", "libfoo.so.so"));
  EXPECT_FALSE(MatchesPattern("^foo", "libfoo.so"));
  EXPECT_FALSE(MatchesPattern("foo$", "libfoo.so"));
  EXPECT_FALSE(MatchesPattern("so*foo", "libfoo.so"));
  EXPECT_FALSE(MatchesPattern("*", ""));
}

TEST(Suppressions, ReadsVersion1) {
  const std::vector<Suppression> expected = {{"leak", "libfoo.so"},
                                             {"leak-once", "^Engine::Start()$"},
                                             {"out-of-bounds-write", "^blur$"},
                                             {"*", "third_party/*.cpp"}};
  EXPECT_EQ(LoadSuppressions(DataPath("version1.supp")), expected);
}

TEST(Suppressions, FileAsEditorsSaveIt) {
  const std::vector<Suppression> expected = {{"leak", "a b"}, {"growth", "ns::c"}};
  EXPECT_EQ(ParseSuppressions("\xEF\xBB\xBF LEAK : a b \r\n\r\n\t# note\rGrowth:ns::c", "f"), expected);
}

TEST(Suppressions, RefusesWhatWouldHideNothing) {
  for (const std::string& text :
       {std::string("leak"), std::string("leak:"), std::string("race:x"), std::string("l\0e\0", 4)}) {
    EXPECT_THROW(ParseSuppressions(text, "f"), InputError) << text;
  }
}

TEST(Suppressions, EverySuspectMustMatch) {
  const Finding finding{.kind = Kind::kOutOfBoundsWrite, .kernels = {"blur", "sharpen"}};
  EXPECT_FALSE((Suppression{"*", "blur"}.Matches(finding, {})));
  EXPECT_TRUE((Suppression{"*", "r"}.Matches(finding, {})));
}

TEST(Suppressions, DefaultsHideOnlyALibrarysOwnSingleton) {
  const Frame library{.module = "/usr/lib/libopencv_core.so.406"};
  const std::vector<Stack> stacks = {{.frames = {library}}, {.frames = {{.module = "/app"}, library}}};
  const auto hidden = [&](const char* object, uint64_t count, StackId stack) {
    return DefaultSuppressions()[0].Matches({.count = count, .object = object, .sites = {{kCreated, stack}}}, stacks);
  };
  EXPECT_TRUE(hidden("context", 1, 0));
  EXPECT_FALSE(hidden("context", 2, 0));
  EXPECT_FALSE(hidden("context", 1, 1));
  EXPECT_FALSE(hidden("event", 1, 0));
}

}  // namespace
}  // namespace clsan::test
