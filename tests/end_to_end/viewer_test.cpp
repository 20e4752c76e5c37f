// clsan report in each format, with baselines and filters, and clsan doctor.

#include <gtest/gtest.h>
#include <unistd.h>
#include <filesystem>
#include <nlohmann/json.hpp>
#include "end_to_end/modes.h"
#include "support/contains.h"

namespace clsan::test {
namespace {

using Json = nlohmann::json;

Outcome View(const Command& arguments) { return Execute(Command{ClsanPath(), "report"} + arguments); }

std::string Sample() { return DataPath("version1.clsan.jsonl"); }

std::string Replaced(std::string text, const std::string& from, const std::string& to) {
  for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
    text.replace(at, from.size(), to);
  return text;
}

class Report : public testing::Test {
 protected:
  std::string Save(const std::string& name, const std::string& contents) const {
    WriteFile(folder_ / name, contents);
    return folder_ / name;
  }

  std::string Record(const std::string& name, const Command& command) const {
    Execute(Command{ClsanPath(), "--output", folder_ / name} + command);
    return folder_ / name;
  }

  // A program that leaks a context in each function that `body` calls.
  std::string Build(const std::string& body, const std::string& flags = "-O0") const {
    const std::string source = Save("app.c",
                                    "void* clCreateContextFromType(void*, long, void*, void*, void*);\n#define LEAK "
                                    "clCreateContextFromType(0, 0xFFFFFFFF, 0, 0, 0)\n" +
                                        body);
    EXPECT_EQ(
        Execute({"cc", "-g", flags, "-fno-optimize-sibling-calls", source, "-o", folder_ / "app", "-lOpenCL"}).err, "");
    return folder_ / "app";
  }

  // The sample, with a kernel name that means something in every format.
  std::string Hostile() const {
    return Save("hostile.clsan.jsonl",
                Replaced(ReadFile(Sample()), "blur",
                         R"(</script><img src=x onerror=window.injected=1>]]>&\"\u001b[2J\u0000\uffff{0})"));
  }

  TemporaryFolder folder_;
};

TEST_F(Report, ShowsSourceLinesOnlyWhileTheyAreThoseThatRan) {
  const std::string recording = Record("run", {Build("int main() {\n  LEAK; /* here */\n}")});
  EXPECT_TRUE(Contains(View({recording}).out, "| LEAK; /* here */"));
  usleep(20'000);
  Build("int main() {\n  int other;\n  LEAK;\n}");
  const std::string later = View({recording}).out;
  EXPECT_TRUE(Contains(later, "app.c:4"));
  EXPECT_FALSE(Contains(later, "| "));
}

TEST_F(Report, NeverNamesLinesFromAnotherBuild) {
  for (const char* flags : {"-Wl,--build-id", "-Wl,--build-id=none"}) {
    const std::string recording =
        Record(flags, {Build("void abort(void);\nint main() {\n  LEAK;\n  abort();\n}", flags)});
    EXPECT_TRUE(Contains(View({recording}).out, "app.c:5"));
    usleep(20'000);
    Build("\n\nint main() {\n  LEAK;\n  LEAK;\n}", flags);
    EXPECT_FALSE(Contains(View({recording}).out, "app.c:")) << flags;
  }
}

TEST_F(Report, BaselineSurvivesARebuildAndShiftedLines) {
  const std::string before = Record(
      "before",
      {Build("static void kept() { LEAK; }\nstatic void mended() { LEAK; }\nint main() { kept();\nmended(); }")});
  const std::string same =
      Record("same", {Build("\n\nstatic void kept() {\nLEAK; }\nint main() {\n\nkept(); }", "-O2")});
  const Outcome unchanged = View({"--baseline", before, same});
  EXPECT_EQ(unchanged.status, 0);
  EXPECT_TRUE(Contains(unchanged.out, "(0 new, 1 unchanged, 1 fixed)"));

  const Outcome added = View({"--format", "json", "--baseline", same, before});
  EXPECT_EQ(added.status, kErrorStatus);
  for (const Json& finding : Json::parse(added.out).at("findings").get<std::vector<Json>>()) {
    EXPECT_EQ(finding.at("baseline"), finding["sites"][0]["stack"][0]["function"] == "kept" ? "unchanged" : "new");
  }
  EXPECT_TRUE(Contains(View({"--format", "junit", "--baseline", same, before}).out, "failures=\"1\""));
}

// As GoogleTest makes them: each test is a class with a TestBody, and all use one helper.
TEST_F(Report, BaselineTellsTestsThatShareAHelperApart) {
  const auto record = [&](const std::string& name, const std::string& faults) {
    const std::string program = Save(name + "-suite", "");
    const Outcome built = Execute({"c++", "-g", faults, DataPath("shared_helper.cc"), "-o", program, "-lOpenCL"});
    EXPECT_EQ(built.status, 0) << built.err;
    return Record(name, {program});
  };
  const std::string before = record("before", "-DOLD_FAULTS");
  const Outcome changed = View({"--baseline", before, record("after", "-DNEW_FAULTS")});
  EXPECT_EQ(changed.status, kErrorStatus);
  EXPECT_TRUE(Contains(changed.out, "(2 new, 1 unchanged, 2 fixed)"));
  EXPECT_TRUE(Contains(View({"--baseline", before, before}).out, "(0 new, 3 unchanged, 0 fixed)"));
}

TEST_F(Report, BaselineTellsAFarLargerLeakAtTheSameLines) {
  const std::string program = Build(R"(void* clCreateBuffer(void*, long, long, void*, void*);
    int main(int argc, char** argv) { clCreateBuffer(LEAK, 0, argc == 1 ? 4096 : argc == 2 ? 5000 : 100000000, 0, 0); })");
  const std::string before = Record("before", {program});
  EXPECT_TRUE(Contains(View({"--baseline", before, Record("near", {program, "a"})}).out, "(0 new, 2 unchanged"));
  EXPECT_TRUE(
      Contains(View({"--baseline", before, Record("far", {program, "a", "b"})}).out, "(1 new, 1 unchanged, 1 fixed)"));
}

TEST_F(Report, BaselineTellsPythonFilesApart) {
  const auto record = [&](const std::string& name) {
    return Record(name, {PythonPath(), Save(name + ".py", ReadFile(DataPath("leak_from_python.py")))});
  };
  EXPECT_TRUE(Contains(View({"--baseline", record("test_blur"), record("test_sharpen")}).out, " new, 0 unchanged"));
}

TEST_F(Report, RecordingOfVersion1ServesAsABaseline) {
  const Outcome outcome = View({"--baseline", Sample(), Sample()});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_TRUE(Contains(outcome.out, "(0 new, 2 unchanged, 0 fixed)"));
}

TEST_F(Report, RunThatDiedFixesNothing) {
  const std::string died = Record("died", Buggy("LiveObjectsAtAnAbort"));
  EXPECT_TRUE(Contains(View({"--baseline", Sample(), died}).out, "0 fixed); incomplete"));
  EXPECT_TRUE(Contains(View({"--format", "junit", died}).out, "errors=\"1\""));
}

TEST_F(Report, RecordingLostToAFullDiskDoesNotCostTheOthers) {
  const Outcome outcome = View({Sample(), Save("rank3.clsan.jsonl", "{\"form")});
  EXPECT_EQ(outcome.status, kErrorStatus);
  EXPECT_TRUE(Contains(outcome.out, "rank3.clsan.jsonl\" did not reach"));
}

TEST_F(Report, FiltersMustAllHold) {
  EXPECT_TRUE(Contains(View({"--object", "bufer", Sample()}).err, "did you mean buffer?"));
  const auto kinds = [](const Command& filters) {
    std::string listed;
    for (const Json& finding :
         Json::parse(View(filters + Command{"--format", "json", Sample()}).out).at("findings").get<std::vector<Json>>())
      listed += finding.at("kind").get<std::string>() + ' ';
    return listed;
  };
  EXPECT_EQ(kinds({"--kind", "LEAK"}), "leak ");
  EXPECT_EQ(kinds({"--kind", "leak", "--kind", "out-of-bounds-write", "--object", "buffer"}),
            "out-of-bounds-write leak ");
  EXPECT_EQ(kinds({"--kernel", "^bl*r$"}), "out-of-bounds-write ");
  EXPECT_EQ(kinds({"--kernel", "blur", "--object", "event"}), "");
  EXPECT_EQ(kinds({"--module", "libnothing"}), "");
  EXPECT_TRUE(Contains(View({"--kind", "laek", Sample()}).err, "did you mean leak?"));
}

TEST_F(Report, FoldsTheFramesOfARuntime) {
  const std::string recording = Record("run", {PythonPath(), DataPath("leak_from_python.py")});
  EXPECT_TRUE(Contains(View({recording}).out, " in libffi.so"));
  EXPECT_TRUE(Contains(View({"--all-frames", recording}).out, "ffi_call"));
}

TEST_F(Report, SampleOfASnapshotWithLabelsOpensWhole) {
  const std::string text = View({DataPath("version1-snapshot.jsonl")}).out;
  for (const char* part : {"during Sizes.Blur/1 [4000]", "launch 3 of this kernel (7 of the process), with n = 1024",
                           "had 5 live objects (20000 bytes), 60 s after", "1 test; still running"})
    EXPECT_TRUE(Contains(text, part));
}

TEST_F(Report, JsonFollowsItsSchema) {
  for (const std::string& recording : {Hostile(), DataPath("version1-snapshot.jsonl"), DataPath("version1-h100.jsonl"),
                                       Record("died", Buggy("LiveObjectsAtAnAbort"))}) {
    const std::string json = Save("report.json", View({"--format", "json", "--baseline", Sample(), recording}).out);
    const Outcome validated = Execute({PythonPath(), "-m", "jsonschema", "-i", json, DataPath("report.schema.json")});
    EXPECT_EQ(validated.status, 0) << validated.err;
  }
}

TEST_F(Report, SarifHasRelativePathsAndFingerprintsThatNeverChange) {
  const std::string root =
      Json::parse(View({"--format", "json", Sample()}).out)["findings"][0]["sites"][0]["stack"][0]["file"];
  const std::string moved = Save("moved.clsan.jsonl", Replaced(ReadFile(Sample()), root, "/my tree/src/a#b.cpp"));
  const Json result =
      Json::parse(View({"--format", "sarif", "--source-root", "/my tree", moved}).out)["runs"][0]["results"][0];
  EXPECT_EQ(result["ruleId"], "out-of-bounds-write");
  EXPECT_EQ(result["locations"][0]["physicalLocation"].dump(),
            R"({"artifactLocation":{"uri":"src/a%23b.cpp","uriBaseId":"SRCROOT"},"region":{"startLine":88}})");
  EXPECT_EQ(result["partialFingerprints"]["clsan/v1"], "77a84d70567a3af9:1");
}

TEST_F(Report, NamesStayTextInEveryFormat) {
  const std::string recording = Hostile();
  EXPECT_FALSE(Contains(View({recording}).out, "\x1b"));
  EXPECT_TRUE(Contains(
      Json::parse(View({"--format", "sarif", recording}).out)["runs"][0]["results"][0]["message"]["text"].dump(),
      "{{0}}"));
  const Outcome parsed = Execute(
      {PythonPath(), "-c",
       "import sys, xml.etree.ElementTree as xml; print(xml.parse(sys.argv[1]).find('.//failure').get('message'))",
       Save("junit.xml", View({"--format", "junit", recording}).out)});
  EXPECT_TRUE(Contains(parsed.out, "</script><img src=x onerror=window.injected=1>]]>&\""));
}

TEST_F(Report, RanksOfAnMpiJobShareOneFinding) {
  const Outcome outcome = Execute(
      Command{ClsanPath(), "mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "plm", "isolated", "-n", "4"} +
      Buggy("LeakedBuffer"));
  EXPECT_TRUE(Contains(outcome.err, "leak: 4 buffers"));
  for (const char* text : {"4 processes: rank 0 on ", "rank 3 on ", "1 error"})
    EXPECT_TRUE(Contains(outcome.err, text));
}

TEST_F(Report, CMakePackageRunsTestsUnderClsanAndCountsDefects) {
  Build("int main() { LEAK; }");
  Save("CMakeLists.txt", R"(
    cmake_minimum_required(VERSION 3.20)
    project(user C)
    find_package(clsan 0.1 REQUIRED)
    clsan_use_for_memcheck()
    include(CTest)
    add_executable(app app.c)
    target_link_libraries(app OpenCL clsan::client)
    add_test(NAME plain COMMAND app)
    clsan_add_test(NAME checked COMMAND app)
    clsan_add_test(NAME lenient OPTIONS --min-leak-count 2 COMMAND app "two words"))");
  const std::string build = folder_ / "build";
  for (const Command& step : {Command{"--install", BuildFolder(), "--prefix", folder_ / "prefix"},
                              {"-S", folder_.Path(), "-B", build, "-DCMAKE_PREFIX_PATH=" + folder_ / "prefix"},
                              {"--build", build}}) {
    const Outcome outcome = Execute(Command{"cmake"} + step);
    ASSERT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  }
  const auto ctest = [&](const Command& arguments) {
    return Execute(Command{"cmake", "-E", "chdir", build, "ctest"} + arguments);
  };
  EXPECT_EQ(ctest({"-R", "plain|lenient"}).status, 0);
  EXPECT_NE(ctest({"-R", "checked"}).status, 0);
  const std::string memcheck = ctest({"-T", "memcheck", "-R", "plain|checked"}).out;
  EXPECT_TRUE(Contains(memcheck, "Defects: 1"));
  EXPECT_TRUE(Contains(memcheck, "Leak - 2"));
}

TEST(Doctor, TriesEachWayOfAttaching) {
  const Outcome outcome = Execute({ClsanPath(), "doctor"});
  EXPECT_EQ(outcome.status, 0);
  for (const char* text : {"Loader: ", "clsan PROGRAM  works", "LD_PRELOAD     works"})
    EXPECT_TRUE(Contains(outcome.out, text));
  EXPECT_TRUE(Contains(outcome.out, LoaderHasLayers() ? "OPENCL_LAYERS  works" : "OPENCL_LAYERS  does not work"));
  EXPECT_TRUE(Contains(outcome.out, LoaderHasLayers() ? "honours layers" : "ignores layers"));
  for (const char* text : {"Profile: ", "driver_overruns=land", "sub-buffers: the same under clsan", "maps: the same"})
    EXPECT_TRUE(Contains(outcome.out, text));
}

TEST(Doctor, ShowsWhatAWrongProfileDoes) {
  const Outcome outcome = Execute({ClsanPath(), "doctor"}, {{"CLSAN_OPTIONS", "driver_images_over_sub_buffers=work"}});
  if (!Contains(outcome.out, "Profile: PoCL")) GTEST_SKIP() << "this is PoCL's habit";
  EXPECT_EQ(outcome.status, 1);
  EXPECT_TRUE(Contains(outcome.out, "images over buffers: DIFFERS under clsan"));
}

TEST(Doctor, TrialsGetEveryLayerThatTheUserHas) {
  if (!LoaderHasLayers()) GTEST_SKIP();
  const std::string layers = "/nowhere.so:" + BuildFolder() + "/tests/libvendor_layer.so";
  const Outcome outcome = Execute({ClsanPath(), "doctor"}, {{"OPENCL_LAYERS", layers}, {"LD_DEBUG", "files"}});
  size_t loads = 0;
  for (size_t at = 0; (at = outcome.err.find("calling init: " + BuildFolder() + "/tests/libvendor_layer.so", at + 1)) !=
                      std::string::npos;)
    ++loads;
  EXPECT_GE(loads, 4U);  // Itself, and three trials.
}

TEST(Doctor, SaysWhenThereIsNoDriver) {
  const TemporaryFolder empty;
  const Outcome outcome = Execute({ClsanPath(), "doctor"}, {{"OCL_ICD_VENDORS", empty.Path()}});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_TRUE(Contains(outcome.out, "No device was found"));
}

}  // namespace
}  // namespace clsan::test
