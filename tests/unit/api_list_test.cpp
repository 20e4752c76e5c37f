#include "intercept/api_list.h"

#include <CL/cl_icd.h>
#include <gtest/gtest.h>

#include <cstddef>
#include <set>
#include <sstream>

#include "support/subprocess.h"
#include "support/test_files.h"

namespace clsan::test {
namespace {

struct Slot {
  const char* name;
  size_t offset;
};

#define X(function, ...) {#function, offsetof(cl_icd_dispatch, function)},
constexpr Slot kAllSlots[] = {CLSAN_API_LIST(X, X)};
constexpr Slot kInterceptedSlots[] = {CLSAN_API_LIST(X, CLSAN_IGNORE)};
#undef X

TEST(ApiList, NamesEverySlotOfOpenCl30InOrder) {
  EXPECT_EQ(std::size(kAllSlots), offsetof(cl_icd_dispatch, clSetContextDestructorCallback) / sizeof(void*) + 1);
  for (size_t i = 0; i < std::size(kAllSlots); ++i)
    EXPECT_EQ(kAllSlots[i].offset, i * sizeof(void*)) << kAllSlots[i].name;
}

TEST(ApiList, LeavesOutOnlySlotsThatHaveNoFunctionTypeHere) {
#define X(function) EXPECT_TRUE((std::is_same_v<decltype(cl_icd_dispatch::function), void*>)) << #function;
  CLSAN_API_LIST(CLSAN_IGNORE, X)
#undef X
}

TEST(ApiList, IsAllThatTheLibraryExportsBesidesItsOtherWaysIn) {
  std::set<std::string> missing = {"clGetLayerInfo",
                                   "clInitLayer",
                                   "clInitLayerWithProperties",
                                   "clDeinitLayer",
                                   "clsan_client_v1",
                                   "clsan_client_spans_v1",
                                   "dlsym",
                                   "free",
                                   "_exit",
                                   "_Exit",
                                   "__asan_default_options",
                                   "dlclose",
                                   "dup2",
                                   "dup3",
                                   "freopen",
                                   "freopen64",
                                   "munmap",
                                   "raise",
                                   "realloc"};
  for (const Slot& slot : kInterceptedSlots) missing.insert(slot.name);
  const Outcome symbols = Execute({"nm", "--dynamic", "--defined-only", "--format=posix", LibraryPath()});
  ASSERT_EQ(symbols.status, 0) << symbols.err;
  std::istringstream lines(symbols.out);
  for (std::string line; std::getline(lines, line);) {
    EXPECT_EQ(missing.erase(line.substr(0, line.find(' '))), 1U) << "should not be exported: " << line;
  }
  EXPECT_EQ(missing, std::set<std::string>());
}

// Whatever it links is loaded into the program ahead of the program's own copy.
TEST(Library, LinksNeitherALoaderNorAnUnwinderNorTheCppRuntime) {
  const Outcome section = Execute({"readelf", "--dynamic", LibraryPath()});
  ASSERT_NE(section.out.find("libc.so"), std::string::npos) << section.err;
  for (const char* name : {"libOpenCL", "libunwind", "libdw", "libstdc++"}) {
    EXPECT_EQ(section.out.find(name), std::string::npos) << name;
  }
}

}  // namespace
}  // namespace clsan::test
