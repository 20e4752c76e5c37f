#pragma once

#include <unordered_map>

#include "checks/kernels/proof/arithmetic.h"
#include "checks/kernels/proof/prover.h"

namespace clsan::proof {

// Runs a model once, for all work-items at a time. The methods are spread over interpreter.cpp, loops.cpp, values.cpp,
// accesses.cpp and sharing.cpp.
class Interpreter {
 public:
  Interpreter(const Model& model, const Range& range, std::span<const ArgumentFacts> arguments, bool sees_groups,
              Scope scope, std::vector<bool>& written);

  // Empty if it has trusted a load from an argument that it then added to `written`.
  std::optional<Verdict> Run(uint32_t entry);

 private:
  struct State {
    std::vector<Value> variables;
    Path path;
  };

  struct Departure {
    int64_t block;
    State state;
    size_t visits;  // Before it.
  };

  // Of one call.
  struct Frame {
    const Function& function;
    std::vector<Value> operands;
    std::vector<Departure> departures{};  // To blocks that have not ended yet.
    std::vector<std::pair<int64_t, Value>> passed{};
    std::vector<Value> results{};
  };

  // An offset as a sum of multiples of the work-item's ids, and of numbers that lie within intervals.
  struct Pattern {
    struct Digit {
      int64_t stride = 0;
      Interval range{};
    };

    std::vector<Digit> ids;
    std::vector<Digit> others;
    Int start;
    int64_t size;
  };

  // What one visit to a site has shown.
  struct Visit {
    uint32_t site;
    int needed;
    int mode;
    std::optional<int64_t> object;
    Extent may{};
    bool is_sure = false;  // Some work-item makes it.
    Coverage coverage = Coverage::kSomeBytes;
    std::optional<Rows> must{};  // If it is sure.
    bool is_exact = false;
    std::vector<Pattern> patterns{};  // By global ids; and then by group and local ids, if those are known.
  };

  // What a variable may be at the start of each turn of a loop.
  struct Guess {
    enum class Kind { kSteps, kBounded, kUndefined };

    Kind kind = Kind::kUndefined;
    Int step = 0;
    Interval limits{};  // That the steps stay within.
    Interval range{};
    int64_t alignment = 1;
    bool was_constant = false;  // In the first two turns.
    bool has_widened = false;
  };

  struct LoopMemory {
    std::vector<Guess> guesses;  // That held last time.
    bool is_unrolled = false;
  };

  struct Axis {
    Linear global_id, local_id, local_size, enqueued_local_size, group_id, group_count;
  };

  // Control.
  std::vector<Value> Call(const Function& function, std::span<const std::pair<int64_t, Value>> passed, Path& path);
  void Execute(Frame& frame, int64_t begin, int64_t end, State& state);
  void Branch(Frame& frame, int64_t at, State& state);
  void RunBlock(Frame& frame, int64_t at, State& state);
  State Join(const Function& function, std::span<State> states);
  bool HasGivenUp() const;

  // Loops.
  void RunLoop(Frame& frame, int64_t at, State& state);
  Guess FirstGuess(Type type, const Value& before, const Path& entry, const Value& after, const Path& back);
  // If they hold, it returns the most turns that can reach the loop's end.
  std::optional<Int> TryGuesses(Frame& frame, int64_t at, const State& entry, std::vector<Guess>& guesses);
  State AnyTurn(const Function& function, const State& entry, std::vector<Guess>& guesses, SymbolId& turn);
  bool Weaken(const Function& function, const State& start, const State& end, std::vector<Guess>& guesses);

  // Values.
  void DescribeAxis(size_t dimension, bool sees_groups);
  Value Evaluate(const Frame& frame, const Instruction& instruction, const State& state);
  Value WorkItem(WorkItemQuery query, const Linear& dimension, Type type);
  Value Scalar(const Instruction& instruction);
  Value CompareAny(const Frame& frame, const Instruction& instruction, const Path& path);
  std::optional<Linear> Truth(const Value& value, Type type, const Path& path);

  // Accesses.
  void Access(const Frame& frame, const Instruction& access, const Path& path);
  void Pixel(const Frame& frame, const Instruction& access, const Path& path);
  ArgumentFacts ObjectOf(const Value& pointer) const;
  void FindTouchedRows(const Linear& offset, int64_t size, const Path& path, Visit& visit);
  Verdict Conclude() const;

  // Sharing.
  std::vector<Pattern> PatternsOf(const Linear& offset, int64_t size, const Path& path) const;
  static bool AreDisjoint(std::span<const Pattern* const> patterns);
  std::vector<Sharing> FindSharing() const;

  const Model& model_;
  const Range& range_;
  const Scope scope_;
  std::span<const ArgumentFacts> arguments_;
  Solver solver_;
  Arithmetic arithmetic_{solver_};
  std::array<Axis, 3> axes_;
  std::vector<Visit> visits_;
  std::unordered_map<const Instruction*, LoopMemory> loops_;
  // By argument. The compiler may hand a stored value straight to a load, along with all that it assumes of it. So only
  // a load from what the kernel never writes is defined.
  std::vector<bool>& written_;
  std::vector<bool> loaded_;
  std::optional<Linear> pixel_offset_;
  int nesting_ = 0;
  int unrolled_loops_ = 0;
  bool is_opaque_ = false;
  bool sees_other_memory_ = false;
};

}  // namespace clsan::proof
