#include "core/source/kernel_info.h"

#include <gtest/gtest.h>

namespace clsan::test {
namespace {

// The last parameter of kernel "k", as "type|name" with "const " in front where that applies.
std::string LastParameter(const std::string& source, uint32_t count) {
  const KernelInfo kernel{"k", count, std::make_shared<const KernelSource>(source)};
  const Parameter* found = kernel.FindParameter(count - 1);
  return found ? (found->points_to_const ? "const " : "") + found->element_type + '|' + found->name : "unknown";
}

TEST(KernelSignature, ReadsNameAndElementType) {
  EXPECT_EQ(LastParameter("__kernel void k(int n, __global float4 *restrict out) {}", 2), "float4|out");
  EXPECT_EQ(LastParameter("kernel void\nk (volatile global unsigned int* p) {}", 1), "unsigned int|p");
  EXPECT_EQ(LastParameter("kernel void k(int n) {}", 1), "|n");
}

TEST(KernelSignature, TellsAConstTargetFromAConstPointer) {
  EXPECT_EQ(LastParameter("kernel void k(global const int* p) {}", 1), "const int|p");
  EXPECT_EQ(LastParameter("kernel void k(__constant int* p) {}", 1), "const int|p");
  EXPECT_EQ(LastParameter("kernel void k(global int* const p) {}", 1), "int|p");
}

TEST(KernelSignature, KnowsAnAssignmentFromAUse) {
  const auto assigns = [](const std::string& body) {
    const KernelInfo kernel{"k", 1,
                            std::make_shared<const KernelSource>("kernel void k(global int* p) {" + body + "}")};
    return kernel.FindParameter(0)->is_assigned_through;
  };
  for (const char* body : {"p[i[0]] = 1;", "if (x) p[0] += 1;", "p[0]++;"}) EXPECT_TRUE(assigns(body)) << body;
  for (const char* body : {"x = p[0] == 1;", "t->p[0] = p[0];", "{ int p[2] = {}; }", "x = p[0] - 1;"})
    EXPECT_FALSE(assigns(body)) << body;
}

TEST(KernelSignature, SkipsCommentsCallsAndSimilarNames) {
  EXPECT_EQ(LastParameter("// void k(int old)\nvoid kk(int other) { k(1); }\nkernel void k(/* a, */ int n) {}", 1),
            "|n");
}

TEST(KernelSignature, SaysNothingWhereThePreprocessorDecides) {
  EXPECT_EQ(LastParameter("kernel void k(ARGS, int n) {}", 3), "unknown");
  EXPECT_EQ(LastParameter("kernel void k(BUFFER(a)) {}", 1), "unknown");
  EXPECT_EQ(LastParameter("kernel void k(\n#if A\nint a\n#else\nint b\n#endif\n) {}", 1), "unknown");
  EXPECT_EQ(LastParameter("#if A\nkernel void k(int a) {}\n#else\nkernel void k(int b) {}\n#endif", 1), "unknown");
}

TEST(KernelSignature, SaysNothingOfAnySourceThatStopsEarly) {
  const std::string source = "/* x */ kernel void k(global int* p /* y */)";
  for (size_t size = 0; size < source.size(); ++size) EXPECT_EQ(LastParameter(source.substr(0, size), 1), "unknown");
}

TEST(KernelSignature, WithoutSourceAnArgumentHasOnlyItsNumber) {
  EXPECT_EQ((KernelInfo{"k", 2, nullptr}.MentionArgument(1)), "argument 1");
}

TEST(KernelSignature, SizesOfTypes) {
  EXPECT_EQ(SizeOfType("uchar"), 1U);
  EXPECT_EQ(SizeOfType("unsigned short"), 2U);
  EXPECT_EQ(SizeOfType("float3"), 16U);
  EXPECT_EQ(SizeOfType("double16"), 128U);
  EXPECT_EQ(SizeOfType("float5"), 0U);
  EXPECT_EQ(SizeOfType("user_type"), 0U);
}

TEST(KernelInfo, TellsAReadFromAMereMention) {
  const auto may_be_read = [](const std::string& use) {
    const KernelInfo kernel{
        "k", 1, std::make_shared<const KernelSource>("kernel void k(global const int* p) { " + use + "; }")};
    return kernel.Reads(0);
  };
  for (const char* use :
       {"x = p[1]", "x = *p", "x = (float)p->y", "f(p)", "f(&p[1])", "q = p + 1", "x = y & p[0]", "f((global char*)p)"})
    EXPECT_TRUE(may_be_read(use)) << use;
  for (const char* use :
       {"x = get_image_width(p)", "x = (ulong)&p[0]", "(void)p", "x = p != 0", "if (p) f()", "x = sizeof(p[0])"})
    EXPECT_FALSE(may_be_read(use)) << use;
}

TEST(KernelInfo, ReadThatAFlagOrAMacroDecidesOnDoesNotCount) {
  const auto reads = [](const std::string& body) {
    const std::string helpers = R"(
      int always(global const int* q, int on) { return q[0] + on; }
      int maybe(global const int* q, int on) { switch (on) { case 1: return q[0]; } return 0; })";
    return KernelInfo("k", 2,
                      std::make_shared<const KernelSource>(helpers + "kernel void k(global const int* p, int n) {" +
                                                           body + "}"))
        .Reads(0);
  };
  for (const char* body : {"if (id < n) x = p[id];", "if (id >= n) return; x = *p;", "if (n) f(); x = *p;",
                           "x = always(p, n);", "x = id < n ? p[id] : 0;", "x = n ? 1 : 2; y = *p;",
                           "\n#pragma unroll\nfor (;;) x = *p;", "\n#if A\nf();\n#endif\nx = *p;"})
    EXPECT_TRUE(reads(body)) << body;
  for (const char* body : {"if (n) x = *p;", "if (id < 4 && n == FULL) { x = *p; }", "if (n != 0) f(); else x = *p;",
                           "if (!n) return; x = *p;", "x = n == 2 ? p[0] : 0;", "f(1, (n) ? *p : 0);",
                           "x = maybe(p, n);", "x = maybe(p, 0);", "if (USE_IT) x = *p;", "ADD(x, p);",
                           "\n#if A\nif (a) {\n#else\nif (b) {\n#endif\n} x = *p;", "\n#ifdef A\nx = *p;\n#endif\n"})
    EXPECT_FALSE(reads(body)) << body;
}

TEST(KernelInfo, FlagMayBeCopiedOrLoadedOrZero) {
  const auto reads = [](const std::string& body, const std::set<uint32_t>& zeros = {}) {
    return KernelInfo("k", 3,
                      std::make_shared<const KernelSource>(
                          "kernel void k(global const int* p, int n, global const S* s) {" + body + "}"))
        .Reads(0, zeros);
  };
  for (const char* body :
       {"const bool on = n & 2; if (on) x = *p;", "if (s->use_it) x = p[id];", "if (!s[0].on) return; x = *p;",
        "x = n && p[id] > 0;", "x = !n || p[id];",
        "bool stale = n; for (int i = id; i < 9; i += 2) { int d = p[i]; if (d > 1) stale = true; }"})
    EXPECT_FALSE(reads(body)) << body;
  for (const char* body :
       {"int i = id + n; if (i > 2) x = *p;", "if (s[id].on) x = *p;",
        "int last = n - 1; if (last < 0) return; x = *p;", "x = id < n && p[id];",
        "int sum = n; for (;;) sum += p[id];", "bool hit = n; for (;;) { out[id] = p[id]; hit = true; }",
        "bool hit = false; for (;;) if (p[id]) hit = true;", "if (p[id] > 0) x = 1;"})
    EXPECT_TRUE(reads(body)) << body;
  EXPECT_TRUE(reads("for (int i = 0; i < n; ++i) x += p[i];"));
  EXPECT_FALSE(reads("for (int i = 0; i < n; ++i) x += p[i];", {1}));
  EXPECT_TRUE(reads("x = p[id + n];", {1}));
}

TEST(KernelInfo, ReadsAnySourceThatStopsEarly) {
  const std::string source =
      "int f(int* q, int a) { return a ? *q : 0; } kernel void k(global int* p, int n) { if (n) { f(p, n); } bool b = "
      "n; for (;;) b = 1; }";
  for (size_t size = 0; size <= source.size(); ++size)
    EXPECT_FALSE(KernelInfo("k", 2, std::make_shared<const KernelSource>(source.substr(0, size))).Reads(0)) << size;
}

}  // namespace
}  // namespace clsan::test
