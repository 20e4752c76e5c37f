#include "checks/kernels/proof/prover.h"

#include <gtest/gtest.h>

#include "checks/kernels/fault_buffer_layout.h"
#include "checks/kernels/rewriter_process.h"
#include "support/text.h"

namespace clsan::proof {

namespace {

constexpr size_t kNever = 0;
constexpr size_t kHuge = size_t{1} << 29;

struct Example {
  const char* body;
  size_t elements = 0;  // The fewest that `a` must have for a proof.
  int n = 10;
  std::vector<size_t> global = {64};
  std::vector<size_t> local = {16};
  std::vector<size_t> offset = {};
};

Rewritten RewriteExamples(std::span<const Example> examples) {
  RewriteRequest request{.source = R"(
    typedef struct { int width; int sizes[2]; } Shape;
    constant int kFive = 5;
    bool Inside(int at, int n) { if (at < 0) return false; return at < n; }
    int Twice(int x) { return 2 * x; }
    void Set(int* x) { *x = 1000; }
  )"};
  for (size_t i = 0; i < examples.size(); ++i) {
    request.source +=
        Cat("kernel void k", i, "(global int* a, global const int* in, int n, Shape shape) {",
            "int i = get_global_id(0), j = get_global_id(1), l = get_local_id(0);", examples[i].body, "}\n");
  }
  for (const std::string& name : kernels::RunRewriter(request).questions) request.not_driver_macros.insert(name);
  return kernels::RunRewriter(request);
}

Verdict Judge(const Rewritten& rewritten, size_t number, const Example& example, size_t elements,
              Scope scope = Scope::kLaunch) {
  using Kind = ArgumentFacts::Kind;
  const int shape[] = {7, 3, 9};
  const ArgumentFacts arguments[] = {{.kind = Kind::kObject, .size = 4 * elements, .alignment = 128},
                                     {.kind = Kind::kObject, .size = 4096, .is_writable = false, .alignment = 128},
                                     {Kind::kScalar, {reinterpret_cast<const char*>(&example.n), sizeof example.n}},
                                     {Kind::kScalar, {reinterpret_cast<const char*>(shape), sizeof shape}}};
  const Range range(example.global.size(), example.offset.empty() ? nullptr : example.offset.data(),
                    example.global.data(), example.local.empty() ? nullptr : example.local.data());
  return Prove(rewritten.model, rewritten.kernels.at(Cat("k", number)), range, arguments, scope);
}

void ExpectTight(const std::vector<Example>& examples) {
  const Rewritten rewritten = RewriteExamples(examples);
  ASSERT_EQ(rewritten.refusal, "");
  for (size_t i = 0; i < examples.size(); ++i) {
    const Example& example = examples[i];
    const bool is_provable = example.elements != kNever;
    EXPECT_EQ(Judge(rewritten, i, example, is_provable ? example.elements : kHuge).IsProved(), is_provable)
        << example.body;
    EXPECT_FALSE(is_provable && Judge(rewritten, i, example, example.elements - 1).IsProved()) << example.body;
  }
}

void ExpectRaces(bool may_race, const std::vector<Example>& examples) {
  const Rewritten rewritten = RewriteExamples(examples);
  for (size_t i = 0; i < examples.size(); ++i) {
    EXPECT_EQ(Judge(rewritten, i, examples[i], kHuge, Scope::kLaunchWithSharing).sharing.at(0).may_race, may_race)
        << examples[i].body;
  }
}

TEST(Prover, ElementsOfTheirOwn) {
  ExpectRaces(false, {{.body = "a[i] += in[0];"},
                      {.body = "a[3 * i] = a[3 * i + 2];"},
                      {.body = "a[i] = a[i + 64];"},
                      {.body = "for (int k = 0; k < n; ++k) a[64 * k + i] = k;"},
                      {.body = "if (l == 0) a[get_group_id(0)] = 1;"},
                      {.body = "a[i - l + 15 - l] = 1;"},
                      {.body = "if (i < n) a[j * n + i] = 0;", .global = {16, 4}, .local = {2, 2}},
                      {.body = "atomic_inc(a + in[i] % 4u);"},
                      {.body = "j = a[0];"}});
}

TEST(Prover, ElementsThatMayBeShared) {
  ExpectRaces(true, {{.body = "a[i] = a[i + 63];"},
                     {.body = "a[2 * i] = a[2 * i + 2];"},
                     {.body = "a[l] = i;"},
                     {.body = "a[i / 2] = i;"},
                     {.body = "a[in[i]] = i;"},
                     {.body = "for (int k = 0; k < n; ++k) a[63 * k + i] = k;"},
                     {.body = "if (l < 2) a[get_group_id(0)] = l;"},
                     {.body = "if (i == 0) a[0] = 1; else if (i == 1) a[0] = 2;"},
                     {.body = "a[i] = j;", .global = {16, 4}, .local = {2, 2}},
                     {.body = "if (i <= n) a[j * n + i] = j;", .global = {16, 4}, .local = {2, 2}},
                     {.body = "vstore2((int2)i, 0, a + i);"},
                     {.body = "if (i == 0) a[0] = 0; atomic_inc(a);"}});
}

TEST(Prover, Ranges) {
  ExpectTight({
      {"a[i] = 0;", 64},
      {.body = "a[i] = 0;", .elements = 164, .offset = {100}},
      {.body = "a[i - get_global_offset(0)] = 0;", .elements = 64, .offset = {100}},
      {.body = "a[i] = 0;", .elements = kNever, .offset = {size_t{1} << 31}},
      {"a[j * n + i] = 0;", 40, 10, {10, 4}, {2, 2}},
      {"a[get_group_id(0)] = 0;", 4},
      {"a[get_group_id(0)] = 0;", 5, 0, {65}},
      {"a[get_group_id(0) * get_local_size(0) + l] = 0;", 64},
      {"a[i - l] = 0;", 49},
      {"a[16 - get_local_size(0)] = 0;", 16, 0, {65}},
      {"a[l] = 0;", 64, 0, {64}, {}},
      {"a[get_group_id(0)] = 0;", 64, 0, {64}, {}},
      {"a[get_local_size(0) - 1 - l] = 0;", 64, 0, {64}, {}},
      {"a[shape.width + shape.sizes[1]] = 0;", 17},
      {"shape.width = in[0]; a[shape.width] = 0;", kNever},
      {"a[kFive] = 0;", 6},
      {"volatile int kept = l; a[kept] = 0;", 16},
  });
}

// The compiler takes such a sum to be positive, and drops what only tests or clears its sign.
TEST(Prover, NothingBoundsASignedOverflow) {
  ExpectTight({
      {"a[((i * 1103515245u) & 0x7FFFFFFF) >> 27] = 0;", 16},
      {"a[((i * 1103515245) & 0x7FFFFFFF) >> 27] = 0;", kNever},
      {"a[(uint)(i * 1103515245) % 16] = 0;", kNever},
      {"shape.width = i * 1103515245; int h = shape.width; if (h >= 0) a[h >> 27] = 0;", kNever},
      {"a[0] = i * 1103515245; int h = a[0]; if (h >= 0) a[h >> 27] = 0;", kNever},
      {"for (int k = 0; k < n; ++k) { j += a[a[0] & 15]; if (k == 5) a[0] = i * 1103515245; }", kNever},
      {"a[0] = i * 1103515245; int h = in[0]; if (h >= 0) a[h >> 27] = 0;", 16},
      {"a[max(convert_int_sat(i * 1103515245), 0) >> 27] = 0;", kNever},
      {"a[max(({ i * 1103515245; }), 0) >> 27] = 0;", kNever},
      {"a[clamp((int)(i * 0.5f), 0, n)] = 0;", 11},
      {"a[vload2(0, in).y & 7] = 0;", 8},
  });
}

TEST(Prover, RareForms) {
  ExpectTight({
      {"int x = 0; __real__ x = in[0]; a[x] = 0;", kNever},
      {"int x = in[0]; __builtin_classify_type(x = 0); a[x] = 0;", kNever},
      {"for (int k = 0; k < 1; ++k) while (({ if (++j == 1) continue; j < 3; })) a[in[0]] = 0;", kNever},
  });
}

TEST(Prover, Guards) {
  ExpectTight({
      {"if (i < n) a[i] = 0;", 10},
      {"if (i >= n) return; a[i] = 0;", 10},
      {"if (i > 0 && i <= n) a[i - 1] = 0;", 10},
      {"if (i == 0 || i > n) return; a[i - 1] = 0;", 10},
      {"if (i < n || l == 3) a[i] = 0;", 64, 64},
      {"bool ok = i < n & i > 2; if (ok) a[i - 3] = 0;", 7},
      {"if (Inside(i - 5, n)) a[Twice(i - 5)] = 0;", 19},
      {"int at = i < n ? i : -1; if (at >= 0) a[at] = 0;", 10},
      {"if (j * 8 + i < n) a[2 * (j * 8 + i)] = 0;", 19, 10, {8, 8}, {2, 2}},
      {"int at = in[i]; if (at >= 0 && at < n) a[at] = 0;", 10},
      {"int at = in[i]; if (at < n) a[at] = 0;", kNever},
      {"int at = in[i]; if (at < (uint)n) a[(uint)at] = 0;", 10},
      {"if (i < (uint)n) a[i * 10000000L] = 0;", kNever, -1},
      {"if (i < n) a[0] = 0; a[i] = 0;", 64},
      {"int2 v = (int2)(i < n) ? (int2)(a[i]) : (int2)0;", 64},
      {"switch (l) { case 1: a[7] = 0; case 2: a[l] = 0; break; default: return; } a[l + 9] = 0;", 12},
      {"if (i < n) goto end; a[0] = 0; end:;", kNever},
      {"int x = 0; Set(&x); a[x] = 0;", kNever},
      {"if (in) a[0] = 0; else a[9] = 0;", 1},
      {"((global int*)in)[0] = a[0];", kNever},
  });
}

TEST(Prover, Operators) {
  ExpectTight({
      {"a[i / n * n + i % n] = 0;", 64},
      {"a[(i - 5) % n] = 0;", kNever},
      {"a[(i - 5) % n + 5] = 0;", 15},
      {"a[(i - 5) / 2 + 2] = 0;", 32},
      {"a[((i - 5) >> 1) + 2] = 0;", kNever},
      {"a[i / n] = 0;", kNever, 0},
      {"a[in[i] & 15] = 0;", 16},
      {"a[in[i] & n] = 0;", kNever, -16},
      {"a[(uint)in[i] % n] = 0;", 10},
      {"a[(uchar)in[i]] = 0;", 256},
      {"a[(char)in[i]] = 0;", kNever},
      {"a[i ^ 17] = 0;", 64},
      {"a[i << n] = 0;", 127, 33},
      {"a[1 << l] = 0;", 32769},
      {"a[clamp(in[i], 0, n)] = 0;", 11},
      {"a[clamp(in[i], 20, n)] = 0;", kNever},
      {"a[max(min(i - 3, n), 0)] = 0;", 11},
      {"a[mad24(i, n, 1)] = 0;", 632},
      {"a[mul24(i > 0, n)] = 0;", kNever, 1 << 24},
      {"int2 at = (int2)(i, 2) + 1; a[at.x * at.y] = 0;", 193},
      {"int2 at = 0; at[l & 1] = in[0]; a[at.x] = 0;", kNever},
      {"vstore3((int3)0, i, a);", 192},
      {"local int tile[16]; async_work_group_strided_copy(tile, a, 16, n, 0);", 151},
  });
}

TEST(Prover, Wrapping) {
  ExpectTight({
      {"int x = get_global_id(0) - 1; if (x >= 0) a[x] = 0;", 63},
      {"uint x = i - 1; if (x < n) a[x] = 0;", 10},
      {"uint x = i - 1; if (i > 0) a[x] = 0;", 63},
      {"uint x = i - 1; a[x + 1L] = 0;", kNever},
      {"uchar x = i + 200; a[x] = 0;", 256},
      {"int x = i * n; if (x >= 0 && x < 10) a[x] = 0;", kNever, 1 << 30},
      {"uint x = (uint)i * n; if (x < 10) a[x] = 0;", 1, 1 << 30},
      {"a[(ulong)i << 62] = 0;", kNever},
  });
}

TEST(Prover, Loops) {
  ExpectTight({
      {"for (int k = 0; k < n; ++k) a[k] = 0;", 10},
      {"for (int k = 0; k <= n; ++k) a[k] = 0;", 11},
      {"for (int k = n; k--;) a[k] = 0;", 10},
      {"for (uint k = n; k >= 0; --k) a[k] = 0;", kNever},
      {"for (uchar k = 1; k < n; ++k) a[k - 1] = 0;", kNever, 300},
      {"for (int k = n - 9; k < n; k += 7) a[k - (n - 9)] = 0;", kNever, INT32_MAX},
      {"for (int k = i; k < n; k += get_global_size(0)) a[k] = 0;", 1000, 1000},
      {"for (int t = 0; t < n; t += 16) a[t + l] = 0;", 1008, 1000},
      {"for (int k = 0; k < i; ++k) a[i - 1 - k] = 0;", 63},
      {"global int* p = a; for (int k = 0; k < n; ++k, p += 3) *p = 0;", 2998, 1000},
      {"for (global int *p = a, *end = a + n; p < end; ++p) *p = 0;", 1000, 1000},
      {"int k = 0; while (k < n) a[k++] = 0;", 10},
      {"int k = 0; do a[k] = 0; while (++k < n);", 1, -5},
      {"for (int k = 0; k < n; ++k) { if (in[k] > 0) k += 5; a[k] = 0; }", 15},
      {"int c = 0; for (int k = 0; k < n; ++k) if (in[k]) a[c++] = 0; a[c] = 0;", kNever, 1 << 30},
      {"for (int s = 8; s > 0; s /= 2) if (l < s) a[l + s] = 0;", 16},
      {"for (int d = 16, o = 1; d > 0; d >>= 1, o *= 2) if (l < d) a[o * (2 * l + 2) - 1] = 0;", 32},
      {"for (int k = 0, r = 0; k < in[0]; ++k, r = 1 - r) a[r] = 0;", 2},
      {"for (int y = 0; y < n; ++y) for (int x = 0; x < n; ++x) { if (x > y) break; a[y * n + x] = 0; }", 100},
      {"for (int k = 0, y = 4 * i, at = 12 * i; k < 4; ++k) if (y < n) { a[at] = 0; ++y; at += 3; }", 28},
      {"for (int k = in[0]; k < in[1]; ++k) a[k] = 0;", kNever},
  });
}

TEST(Prover, OnlyWhatIsUnknownIsChecked) {
  const Example examples[] = {
      {"a[in[i]] = 0;", 64}, {"*(global int4*)(a + i * n) = 0;", 4096}, {"*(global int4*)(a + i * n) = 0;", 4096, 12}};
  const Rewritten rewritten = RewriteExamples(examples);
  const auto needed = [&](size_t number) {
    std::map<std::string, int> checks;
    for (const auto& [site, bits] : Judge(rewritten, number, examples[number], examples[number].elements).needed)
      checks[rewritten.sites[site].expression] = bits;
    return checks;
  };
  using Needed = std::map<std::string, int>;
  EXPECT_EQ(needed(0), (Needed{{"a[in[i]]", __clsan_checks_bounds}}));
  EXPECT_EQ(needed(1), (Needed{{"*(global int4*)(a + i * n)", __clsan_checks_alignment}}));
  EXPECT_EQ(needed(2), Needed());
}

TEST(Prover, Footprints) {
  struct Expected {
    Example example;
    Extent may;
    std::vector<Rows> must;
    bool is_sure = true;
  };
  const Expected all[] = {
      {{"if (i >= 2 && i < n) a[i] = 0;", 100}, {8, 40}, {{8, 32}}},
      {{"a[2 * i + 1] = 0;", 200}, {4, 512}, {{4, 4, 64, 8}}},
      {{"a[j * n + i] = 0;", 100, 10, {4, 3}, {1, 1}}, {0, 96}, {{0, 16, 3, 40}}},
      {{"for (int k = 0; k < n; ++k) a[i * n + k] = 0;", 700}, {0, 2560}, {{0, 2560}}},
      {{"if (in[i]) a[0] = 0; a[1] = 0;", 100}, {0, 8}, {{4, 4}}},
      {{"if (in[i]) return; a[i] = 0;", 100}, {0, 256}, {}, false},
      {{"if (i != n) a[i] = 0;", 100}, {0, 256}, {}, false},
      {{"if (i % 2) a[i] = 0;", 100}, {4, 256}, {}, false},
      {{"for (int k = 0; k < n; ++k) { a[k] = 0; if (k == 5) break; }", 100}, {0, 40}, {}, false},
      {{"for (int k = 0; k > 2 && k < n; ++k) a[k] = 0;", 100}, {}, {}, false},
      {{"a[in[i]] = 0;", 100}, {0, 400}, {}},
      {{"atomic_inc(a + i);", 100}, {0, 256}, {}},
      {{"atomic_cmpxchg(a + i, 0, 1);", 100}, {0, 256}, {}, false},
      {{"for (int k = 0; k < 2; ++k) a[k * 50 + j * n + i] = 0;", 100, 10, {4, 3}, {1, 1}},
       {0, 296},
       {{0, 16, 3, 40, 2, 200}}},
  };
  std::vector<Example> examples;
  for (const Expected& one : all) examples.push_back(one.example);
  examples.push_back({"*(global int*)(size_t)in[0] = 0;", 100});
  const Rewritten rewritten = RewriteExamples(examples);
  for (size_t i = 0; i < std::size(all); ++i) {
    const Footprints footprints = Judge(rewritten, i, examples[i], examples[i].elements).footprints;
    const Extent may = footprints.at(0).writes.may;
    EXPECT_EQ(std::pair(may.begin, may.end), std::pair(all[i].may.begin, all[i].may.end)) << examples[i].body;
    EXPECT_EQ(footprints[0].writes.must, all[i].must) << examples[i].body;
    EXPECT_EQ(footprints[0].writes.is_sure, all[i].is_sure) << examples[i].body;
    EXPECT_TRUE(footprints[1].writes.may.Empty());
  }
  EXPECT_TRUE(Judge(rewritten, std::size(all), examples.back(), 100).footprints.empty());
}

}  // namespace
}  // namespace clsan::proof
