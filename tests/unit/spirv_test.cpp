// The rewriter on SPIR-V, without a driver.

#include <cstring>
#include <random>

#include "checks/kernels/proof/prover.h"
#include "checks/kernels/rewriter_process.h"
#include "support/contains.h"
#include "support/subprocess.h"
#include "support/test_files.h"
#include "support/text.h"

namespace clsan::test {
namespace {

constexpr const char* kLoop = "for (int j = 0; j < n; ++j) a[2 * j] += j;";
constexpr size_t kHeaderBytes = 20;

std::string Compile(const std::string& body, const char* level = "-O1") {
  const Outcome outcome = Execute({DataPath("to_spirv"), level, "-g"},
                                  {{"CLSAN_TEST_SOURCE", Cat("kernel void k(global int* a, int n) {\n", body, "\n}")}});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  return outcome.out;
}

Rewritten Describe(const std::string& module) {
  return kernels::RunRewriter({.source = "", .spirv = {{module}}, .kernel = "k"});
}

Rewritten Copy(const std::string& module, const RequiredSizes& sizes = {}) {
  return kernels::RunRewriter({.source = "",
                               .spirv = {{module}},
                               .kernel = "k",
                               .copy = {.is_wanted = true, .has_every_check = true, .sizes = sizes}});
}

std::string Bytes(std::initializer_list<uint32_t> words) {
  return {reinterpret_cast<const char*>(words.begin()), words.size() * sizeof(uint32_t)};
}

bool IsProved(const Rewritten& rewritten, size_t elements) {
  using Kind = proof::ArgumentFacts::Kind;
  const int n = 10;
  const size_t global = 4;
  const proof::ArgumentFacts arguments[] = {{.kind = Kind::kObject, .size = 4 * elements, .alignment = 128},
                                            {Kind::kScalar, {reinterpret_cast<const char*>(&n), sizeof n}}};
  return Prove(rewritten.model, rewritten.kernels.at("k"), Range(1, nullptr, &global, nullptr), arguments).IsProved();
}

TEST(SpirvRewriter, ProofsAreTightWhetherOrNotItIsOptimized) {
  const std::pair<const char*, size_t> examples[] = {
      {kLoop, 19},
      {"for (int j = 0; j < 50; ++j) a[j] += j;", 50},
      {"for (int j = n; j > 0; --j) a[j] += j;", 11},
      {"for (int j = 0; j < n; ++j) for (int m = 0; m < 33; ++m) a[33 * j + m] += m;", 330},
      {"int i = get_global_id(0); if (i > 0 && i < n - 7) a[i] = 1;", 3},
      {"struct { global int* to; int at; } s = {a, n}, t = s; t.to[t.at] = 1;", 11},
      {"switch (get_global_id(0)) { case 1: a[5] = 1; break; case 3: a[n] += 2; break; case 4: a[99] ^= 3; }", 11}};
  for (const char* level : {"-O0", "-O2"}) {
    for (const auto& [body, elements] : examples) {
      const Rewritten rewritten = Describe(Compile(body, level));
      ASSERT_EQ(rewritten.refusal, "") << body;
      EXPECT_TRUE(IsProved(rewritten, elements)) << level << ' ' << body;
      EXPECT_FALSE(IsProved(rewritten, elements - 1)) << level << ' ' << body;
    }
  }
}

TEST(SpirvRewriter, DebugInformationGivesLinesAndNames) {
  const Rewritten rewritten = Describe(Compile("int taps[4];\ntaps[n] = *a;", "-O0"));
  ASSERT_EQ(rewritten.sites.size(), 2U) << rewritten.refusal;
  EXPECT_EQ(rewritten.sites[0].place.line, 3U);
  EXPECT_EQ(rewritten.kernels.at("k").parameters.at(0).name, "a");
  EXPECT_EQ(std::ranges::count(rewritten.variables, "taps", &DeclaredVariable::name), 1);
}

TEST(SpirvRewriter, TranslatorsHelperGetsItsCallersLine) {
  const Rewritten rewritten = Describe(Compile("for (int j = 0; j < n; ++j)\n a[j] = 0;", "-O2"));
  ASSERT_EQ(rewritten.sites.size(), 1U) << rewritten.refusal;
  EXPECT_EQ(rewritten.sites[0].place.line, 3U);
  EXPECT_TRUE(Contains(rewritten.sites[0].expression, "memset"));
}

// Those of older drivers are like it.
TEST(SpirvRewriter, CopyIsReadByAnOldTranslator) {
  const TemporaryFolder folder;
  const Rewritten copy = Copy(Compile(kLoop), {.sub_group = 8, .work_group = {4, 1, 1}});
  ASSERT_EQ(copy.refusal, "");
  WriteFile(folder / "copy.spv", copy.source);
  const Outcome outcome =
      Execute({"/bin/sh", "-c", "llvm-spirv-15 -r \"$0\" -o - | clang-15 -x ir -target spir64 -S -emit-llvm -o - -",
               folder / "copy.spv"});
  EXPECT_TRUE(Contains(outcome.out, "!reqd_work_group_size")) << outcome.err;
  EXPECT_TRUE(Contains(outcome.out, "!intel_reqd_sub_group_size"));
}

TEST(SpirvRewriter, UnknownCapabilityIsPassedOn) {
  const std::string capability = Bytes({2 << 16 | 17, 0xFFF0});
  const Rewritten copy = Copy(Compile(kLoop).insert(kHeaderBytes, capability));
  EXPECT_EQ(copy.refusal, "");
  EXPECT_NE(copy.source.find(capability), std::string::npos);
}

TEST(SpirvRewriter, WhatCannotBeTakenIsNamed) {
  const std::string module = Compile(kLoop);
  const std::string addresses = Bytes({2 << 16 | 17, 4});
  EXPECT_TRUE(Contains(Copy(module.substr(0, 10)).refusal, "cut short"));
  EXPECT_TRUE(Contains(Copy(module.substr(0, kHeaderBytes + 4)).refusal, "cut short"));
  EXPECT_TRUE(Contains(Copy(std::string(100, 'x')).refusal, "is not SPIR-V"));
  EXPECT_TRUE(
      Contains(Copy(module + Bytes({1 << 16 | 0xFFF0})).refusal, "needs a clsan built with a SPIRV-Tools newer"));
  EXPECT_TRUE(
      Contains(Copy(std::string(module).erase(module.find(addresses), addresses.size())).refusal, "is not valid"));
}

TEST(SpirvRewriter, OtherByteOrderGivesTheSameCopy) {
  const std::string module = Compile(kLoop);
  std::string swapped = module;
  for (auto word = swapped.begin(); word != swapped.end(); word += 4) std::reverse(word, word + 4);
  EXPECT_NE(Copy(module).source, "");
  EXPECT_EQ(Copy(swapped).source, Copy(module).source);
}

TEST(SpirvRewriter, DamagedModulesNeverHangIt) {
  const std::string module = Compile(kLoop, "-O0");
  std::minstd_rand random(1);
  for (int turn = 0; turn < 60; ++turn) {
    std::string damaged = module;
    damaged[random() % (module.size() / 4) * 4] = static_cast<char>(random() % 80);
    const Rewritten copy = Copy(damaged);
    EXPECT_NE(copy.refusal.empty(), copy.source.empty());
    EXPECT_FALSE(Contains(copy.refusal, "rewriter_timeout")) << "turn " << turn;
  }
}

}  // namespace
}  // namespace clsan::test
