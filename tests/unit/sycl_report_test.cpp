// What a report makes of SYCL's names and stacks.

#include "report/names.h"
#include "report/suppressions.h"
#include "report/text_format.h"
#include "support/contains.h"
#include "support/text.h"

namespace clsan::test {
namespace {

constexpr const char* kKernel = "_ZTSZZ4mainENKUlRN4sycl3_V17handlerEE_clES2_E4Fill";
constexpr const char* kReadable = "main::{lambda(sycl::handler&)#1}::Fill";

Frame Adapter() { return {.module = "/opt/intel/lib/libur_adapter_opencl.so.0", .function = "urEnqueueKernelLaunch"}; }

std::string LongName() {
  std::string name = "int";
  while (name.size() < 1000) name = Cat("std::pair<", name, ", ", name, ">");
  return Cat("Launch<", name, ">(", name, "&)");
}

Report ReportWithOverrun() {
  Report report;
  report.stacks.push_back(
      {"clEnqueueNDRangeKernel",
       {Adapter(),
        {.module = "/app", .function = "std::function<void ()>::operator()() const", .file = "/usr/include/c++/12/f.h"},
        {.module = "/app", .function = "submit", .file = "/opt/intel/include/sycl/queue.hpp", .line = 9},
        {.module = "/app", .function = LongName(), .file = "/src/app.cpp", .line = 7}}});
  report.findings.push_back({{.kind = Kind::kOutOfBoundsWrite,
                              .message = Cat("kernel ", Quoted(kKernel), " wrote"),
                              .kernels = {kKernel},
                              .sites = {{"launched", 1}}}});
  return report;
}

TEST(SyclReport, UsersLineComesFirst) {
  const Report report = ReportWithOverrun();
  const std::string text = FormatFinding(report, report.findings[0], {});
  EXPECT_TRUE(Contains(text, Cat("kernel ", Quoted(kReadable), " wrote")));
  EXPECT_TRUE(Contains(text, "#1..3 in the SYCL runtime\n    #4 Launch<std::pair<"));
  EXPECT_LT(text.size(), 450U);
  EXPECT_EQ(report.stacks[1].UserFrame()->line, 7U);
  const std::string whole = FormatFinding(report, report.findings[0], {.folds = Folding::kNothing});
  EXPECT_TRUE(Contains(whole, "urEnqueueKernelLaunch"));
  EXPECT_TRUE(Contains(whole, LongName()));
}

TEST(SyclReport, ResultsTypeDoesNotMakeAFunctionTheRuntimes) {
  const auto is_runtime = [](const char* function) {
    return Frame{.module = "/app", .function = function}.IsSyclRuntime();
  };
  EXPECT_FALSE(is_runtime("sycl::_V1::event Launch<int>(sycl::_V1::queue&)"));
  EXPECT_TRUE(is_runtime("std::enable_if<true, int>::type sycl::_V1::queue::submit<int>(int) const"));
}

TEST(SyclReport, OnlyLongNamesLoseTheirArguments) {
  EXPECT_EQ(Shorten("Grid<int>::operator<<(int)"), "Grid<int>::operator<<(int)");
  EXPECT_TRUE(Shorten(Cat("Grid::operator<(", LongName(), ") const")).ends_with(") const"));
  EXPECT_EQ(ReadableName(Cat("_ZTSZZN4sycl3_V16detail9ReductionI", std::string(2000, 'i'), "E3runEvE1K")),
            "sycl::detail::Reduction::...");
  EXPECT_LT(Shorten(std::string(5000, 'x')).size(), 200U);
  EXPECT_EQ(WithReadableNames("kernel \"_Z9\" and \"_Z"), "kernel \"_Z9\" and \"_Z");
}

TEST(SyclReport, KernelHasOneNameWhetherOrNotItsRangeIsRounded) {
  const std::string rounded =
      "_ZTSN4sycl3_V16detail18RoundedRangeKernelINS0_4itemILi1ELb1EEELi1EZ4mainEUlNS0_2idILi1EEEE_EE";
  EXPECT_EQ(ReadableName(rounded), ReadableName("_ZTSZ4mainEUlN4sycl3_V12idILi1EEEE_"));
  EXPECT_EQ(ReadableName("_ZTSN4sycl3_V16detail19__pf_kernel_wrapperIZ4mainE4FillEE"), "main::Fill");
}

TEST(SyclReport, RuleTakesEitherName) {
  const Report report = ReportWithOverrun();
  for (const std::string pattern : {kKernel, kReadable, "::Fill$"})
    EXPECT_TRUE((Suppression{"*", pattern}.Matches(report.findings[0], report.stacks))) << pattern;
  EXPECT_FALSE((Suppression{"*", "::Drain$"}.Matches(report.findings[0], report.stacks)));
}

TEST(SyclReport, DefaultsHideTheRuntimesCacheAndNotTheUsersObjects) {
  const auto is_hidden = [](const char* object) {
    return std::ranges::any_of(DefaultSuppressions(), [&](const Suppression& rule) {
      return rule.Matches({.object = object, .sites = {{kCreated, 0}}}, {{.frames = {Adapter()}}});
    });
  };
  for (const char* object : {"context", "queue", "program", "kernel", "event"})
    EXPECT_TRUE(is_hidden(object)) << object;
  for (const char* object : {"buffer", "image", "USM allocation"}) EXPECT_FALSE(is_hidden(object)) << object;
}

TEST(Names, BriefOnesKeepOneScope) {
  for (const auto& [whole, brief] : std::map<std::string, std::string>{
           {"main", "main"},
           {"", ""},
           {"<module>", "<module>"},
           {"std::vector<int> a::(anonymous namespace)::Pool<a::B, 2>::Take(void (*)(int)) const",
            "Pool<a::B, 2>::Take"},
           {"a::Grid::operator<<(int)", "Grid::operator<<"},
           {"a::Grid::operator()(int) const", "Grid::operator"},
           {"a::Grid::operator new(unsigned long)", "Grid::operator new"},
           {"a::Run(int) const::{lambda(int)#1}::operator()(int) const", "Run::{lambda(int)#1}"}})
    EXPECT_EQ(BriefName(whole), brief);
}

}  // namespace
}  // namespace clsan::test
