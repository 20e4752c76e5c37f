// random_kernels FIRST_SEED COUNT [print]: builds a kernel of random index arithmetic for each seed, and launches it on
// many ranges, scalars and sizes. Many of its accesses are out of bounds, so it is for clsan --verify-proofs only.

#include <climits>
#include <cstdio>
#include <random>
#include <string>

#include "scenarios/harness/app.h"

namespace clsan::test {
namespace {

using Text = std::string;

class Generator {
 public:
  explicit Generator(unsigned seed) : random_(seed) {}

  int Between(int low, int high) { return low + static_cast<int>(random_() % (high - low + 1)); }

  template <class T>
  T OneOf(std::initializer_list<T> choices) {
    return choices.begin()[Between(0, static_cast<int>(choices.size()) - 1)];
  }

  Text Kernel() {
    variables_ = {"x", "y"};
    Text text = "int Pick(int x, int y) { if (" + Condition(1) + ") return " + Expression(1) + "; return " +
                Expression(1) + "; }\n";
    has_helper_ = true;
    guarded_.clear();
    variables_ = {"n", "m", "u"};
    text +=
        "kernel void k(global int* all, global const int* in, int base, int n, int m, uint u) {\n"
        "global volatile int* a = all + base; global volatile int* p = a; int fuel = 0;\n";
    while (sites_ < kMostSites) text += Statement(3, /*in_loop=*/false);
    return text + "}\n";
  }

 private:
  // A launch reports 32, and a wrong proof must not be crowded out.
  static constexpr int kMostSites = 15;

  Text Number(int low, int high) { return std::to_string(Between(low, high)); }
  Text Type() {
    return OneOf<Text>({"int", "int", "int", "int", "uint", "uint", "long", "ulong", "char", "uchar", "short"});
  }
  Text Variable() { return variables_[Between(0, static_cast<int>(variables_.size()) - 1)]; }

  Text Leaf() {
    const int kind = Between(0, 11);
    if (kind < 5) return Variable();
    if (kind < 7) return Number(0, 9);
    if (kind == 7 && has_helper_ && Between(0, 2) == 0) return "in[" + Number(0, 7) + "]";
    const Text query = OneOf<Text>({"global_id", "global_id", "global_id", "local_id", "local_id", "group_id",
                                    "local_size", "num_groups", "global_size", "global_offset"});
    return OneOf<Text>({"(int)", "(int)", "(uint)", ""}) + "get_" + query + OneOf<Text>({"(0)", "(0)", "(1)"});
  }

  Text Expression(int depth) {
    if (depth == 0 || Between(0, 5) == 0) return Leaf();
    const Text a = Expression(depth - 1);
    const Text b = Expression(depth - 1);
    const Text cast = "(" + Type() + ")";
    switch (Between(0, 15)) {
      case 0:
      case 1:
        return "(" + a + OneOf<Text>({" / ", " % "}) +
               OneOf<Text>({Number(1, 8), Number(1, 8), "((" + b + " & 3) + 1)"}) + ")";
      case 2:
        return "(" + a + OneOf<Text>({" << ", " >> "}) +
               OneOf<Text>({Number(0, 3), Number(30, 34), "(" + b + " & 3)", b}) + ")";
      case 3:
        return "(" + a + OneOf<Text>({" & ", " | ", " ^ "}) + OneOf<Text>({b, Number(0, 16), "~" + Number(0, 7)}) + ")";
      case 4:
        return OneOf<Text>({"min(", "max("}) + cast + a + ", " + cast + b + ")";
      case 5:
        return "(" + cast + a + ")";
      case 6:
        return "(" + Condition(depth - 1) + " ? " + a + " : " + b + ")";
      case 7:
        return OneOf<Text>({"(-" + a + ")", "(~" + a + ")", "(!" + a + ")", "abs(" + a + ")", Condition(depth - 1)});
      case 8:
        return OneOf<Text>({"mad24((int)" + a + ", " + Number(1, 4) + ", (int)" + b + ")",
                            "clamp((int)" + a + ", " + Number(-2, 2) + ", " + Number(2, 20) + ")",
                            has_helper_ ? "Pick(" + a + ", " + b + ")" : a,
                            "((int2)((int)" + a + ", (int)" + b + ") * 2).y"});
      case 9:
      case 10:
        return "(" + a + " * " + OneOf<Text>({b, Number(2, 4)}) + ")";
      default:
        return "(" + a + OneOf<Text>({" + ", " + ", " - "}) + b + ")";
    }
  }

  Text Condition(int depth) {
    if (depth > 0 && Between(0, 2) == 0)
      return "(" + Condition(depth - 1) + OneOf<Text>({" && ", " && ", " || ", " & ", " | "}) + Condition(depth - 1) +
             ")";
    return "(" + Remember(Expression(depth)) + OneOf<Text>({" < ", " < ", " <= ", " > ", " >= ", " == ", " != "}) +
           Expression(depth / 2) + ")";
  }

  // An index that a guard has mentioned is the kind that gets proved.
  Text Remember(Text expression) { return guarded_ = std::move(expression); }

  Text Access() {
    ++sites_;
    const Text index = guarded_.empty() || Between(0, 1) == 0
                           ? Expression(2)
                           : guarded_ + OneOf<Text>({"", " + " + Leaf(), " - 1", " * 2"});
    return OneOf<Text>({"a[" + index + "] = 1;\n", "a[" + index + "] = 1;\n", "a[" + index + "] = 1;\n",
                        "p[" + index + "] = 1;\n", "*(global volatile long*)(a + (" + index + ")) = 1;\n"});
  }

  Text Block(int depth, bool in_loop) {
    const size_t outer = variables_.size();
    Text text = "{\n";
    for (int i = Between(1, 3); i > 0; --i) text += Statement(depth - 1, in_loop);
    variables_.resize(outer);
    guarded_.clear();
    return text + "}\n";
  }

  Text Loop(int depth) {
    const Text k = "v" + std::to_string(++names_);
    const Text start = Type() + " " + k + " = " + Expression(1) + ";";
    const bool rises = Between(0, 2) != 0;
    const Text test =
        k + (rises ? OneOf<Text>({" < ", " < ", " <= ", " != "}) : OneOf<Text>({" > ", " >= "})) + Expression(1);
    const Text step = k + (rises ? OneOf<Text>({"++", "++", " += " + Leaf(), " *= 2"})
                                 : OneOf<Text>({"--", " -= " + Leaf(), " /= 2", " >>= 1"}));
    variables_.push_back(k);
    guarded_ = k;
    const Text body = "{ if (++fuel > 300 + in[8]) return;\n" + Block(depth, /*in_loop=*/true) + "}\n";
    variables_.pop_back();
    if (Between(0, 5) == 0) return "{ " + start + " do " + body + " while (" + step + ", " + test + "); }\n";
    return "for (" + start + test + "; " + step + ")" + body;
  }

  Text Statement(int depth, bool in_loop) {
    if (sites_ == kMostSites) return "";
    switch (Between(0, depth == 0 ? 8 : 15)) {
      case 0:
      case 1: {
        const Text name = "v" + std::to_string(++names_);
        Text text = Type() + " " + name + " = " + Expression(2) + ";\n";
        variables_.push_back(name);
        return text;
      }
      case 2:
        return Variable() + OneOf<Text>({" = ", " += ", " += ", " -= "}) + Expression(1) + ";\n";
      case 3:
        return OneOf<Text>({"p++;\n", "p += " + Leaf() + ";\n", "p = a + " + Leaf() + ";\n"});
      case 4:
        return "if " + Condition(1) +
               (in_loop     ? OneOf<Text>({" break;\n", " continue;\n"})
                : depth < 3 ? " return;\n"
                            : ";\n");
      case 9:
      case 10:
      case 11: {
        const Text test = "if " + Condition(2);
        const Text first = Block(depth, in_loop);
        return test + first + (Between(0, 2) == 0 ? "else " + Block(depth, in_loop) : "");
      }
      case 12: {
        Text text = "switch (" + Expression(1) + ") {\n";
        for (const char* label : {"case 1:", "default:", "case 3:"})
          text += label + Block(depth, in_loop) + OneOf<Text>({"break;", ""});
        return text + "}\n";
      }
      case 13:
      case 14:
      case 15:
        return Loop(depth);
      default:
        return Access();
    }
  }

  std::mt19937 random_;
  std::vector<Text> variables_;
  Text guarded_;
  int names_ = 0;
  int sites_ = 0;
  bool has_helper_ = false;
};

void Run(const App& app, unsigned seed, bool prints) {
  constexpr int kLaunches = 400;
  constexpr int kMostElements = 96;
  Generator random(seed);
  const Text source = random.Kernel();
  if (prints) std::fputs(source.c_str(), stdout);
  const Owned program = app.Unbuilt(source);
  Check(clBuildProgram(program, 0, nullptr, "-w", nullptr, nullptr));
  const Owned kernel(clCreateKernel(program, "k", nullptr));
  int loaded[] = {0, 1, -1, 7, 300, -200, INT_MAX, INT_MIN, 0};
  const Owned in = app.Buffer(sizeof loaded, CL_MEM_COPY_HOST_PTR, loaded);
  // A CPU's driver compiles for each local size, so one that is left to it gets few global sizes.
  const size_t local[] = {static_cast<size_t>(random.Between(1, 4)), static_cast<size_t>(random.Between(1, 2))};
  const bool leaves_local = random.Between(0, 3) == 0;
  const bool has_offset = random.Between(0, 1) == 0;
  const auto scalar = [&] {
    return random.Between(0, 9) != 0 ? random.Between(-3, 14)
                                     : random.OneOf({INT_MAX, INT_MIN, INT_MAX - 3, 255, 128, 1 << 16, 1 << 24, -130});
  };
  for (int launch = 0; launch < kLaunches; ++launch) {
    const int base = random.Between(0, 1) * random.Between(0, 12);
    const Owned all = app.Buffer(sizeof(int) * (base + random.Between(1, random.OneOf({8, 24, kMostElements}))));
    const int scalars[] = {scalar(), scalar(), scalar()};
    App::SetArguments(kernel, all, in, base, scalars[0], scalars[1], scalars[2]);
    const size_t global[] = {local[0] * (leaves_local ? 2 : random.Between(1, 4)),
                             local[1] * (leaves_local ? 1 : random.Between(1, 2))};
    const size_t offset[] = {static_cast<size_t>(has_offset * random.Between(1, 5)), 0};
    Check(clEnqueueNDRangeKernel(app.queue, kernel, 2, offset, global, leaves_local ? nullptr : local, 0, nullptr,
                                 nullptr));
    app.Finish();
  }
}

}  // namespace
}  // namespace clsan::test

int main(int argc, char** argv) {
  using namespace clsan::test;
  Require(argc >= 3);
  const App app;
  for (unsigned i = 0; i < std::stoul(argv[2]); ++i) Run(app, std::stoul(argv[1]) + i, argc > 3);
}
