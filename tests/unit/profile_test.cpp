// The table of drivers, and what options and contexts make of it.

#include <gtest/gtest.h>

#include "driver/families.h"
#include "options/options.h"

namespace clsan::test {
namespace {

DriverProfile Pocl(const std::string& version, cl_device_type type) {
  return LookUpFamily({"Portable Computing Language", "OpenCL 3.0 PoCL " + version, version, type, true});
}

TEST(Profile, UnknownDriverIsProbedAndOtherwiseGetsTheCarefulChoice) {
  DriverProfile careful{.padding = true, .overruns = Overruns::kProbe, .images_over_sub_buffers = Images::kProbe};
  EXPECT_EQ(LookUpFamily({"Acme", "OpenCL 3.0", "1"}).Describe(), careful.Describe());
  EXPECT_FALSE(LookUpFamily({"Acme", "OpenCL 1.1", "1", CL_DEVICE_TYPE_GPU, false, true, false}).padding);
}

TEST(Profile, DependsOnTheVersionAndTheKindOfDevice) {
  EXPECT_TRUE(Pocl("3.1+debian", CL_DEVICE_TYPE_CPU).copies_via_parent);
  EXPECT_TRUE(Pocl("10.0", CL_DEVICE_TYPE_CPU).parent_window);
  EXPECT_EQ(Pocl("7.1", CL_DEVICE_TYPE_GPU).images_over_sub_buffers, Images::kFail);
  EXPECT_EQ(LookUpFamily({"rusticl", "OpenCL 3.0", "25.0.7"}).images_over_sub_buffers, Images::kProbe);
  EXPECT_STREQ(LookUpFamily({"Intel(R) OpenCL", "", "", CL_DEVICE_TYPE_CPU, true}).family, "Intel CPU");
  EXPECT_STREQ(LookUpFamily({"Intel(R) OpenCL HD Graphics", "", "", CL_DEVICE_TYPE_GPU, true}).family, "Intel GPU");
}

TEST(Profile, EachLineOfItIsAnOptionThatSetsIt) {
  const DriverProfile wanted = Pocl("7.1", CL_DEVICE_TYPE_CPU);
  Options options;
  for (const std::string& line : wanted.Describe()) EXPECT_TRUE(ParseOptions(line, options).empty()) << line;
  DriverProfile profile;
  profile.Override(Options());
  EXPECT_EQ(profile.Describe(), DriverProfile().Describe());
  profile.Override(options);
  EXPECT_EQ(profile.Describe(), wanted.Describe());
}

TEST(Profile, DevicesThatDifferGetTheCarefulChoice) {
  DriverProfile both = Pocl("7.1", CL_DEVICE_TYPE_CPU);
  both.Merge(Pocl("7.1", CL_DEVICE_TYPE_GPU));
  EXPECT_EQ(both.maps, Maps::kUnknown);
  EXPECT_EQ(both.images_over_sub_buffers, Images::kFail);
  EXPECT_TRUE(both.null_probe);
}

}  // namespace
}  // namespace clsan::test
