#include "checks/kernels/proof/interpreter.h"

#include <set>

namespace clsan::proof {

namespace {

// About a tenth of a second.
constexpr uint64_t kMostSteps = 1'000'000;
constexpr int kDeepestNesting = 400;

void FindArguments(const Model& model, int64_t function, std::set<int64_t>& seen, std::set<uint32_t>& arguments) {
  if (!seen.insert(function).second) return;
  for (const Instruction& one : model[function].code) {
    if (one.op == Op::kCall) FindArguments(model, one.index, seen, arguments);
    if (one.op == Op::kScalarArgument || one.op == Op::kObjectArgument)
      arguments.insert(static_cast<uint32_t>(one.index));
  }
}

}  // namespace

std::vector<uint32_t> ArgumentsThatMatter(const Model& model, const KernelDescription& kernel) {
  std::set<int64_t> seen;
  std::set<uint32_t> arguments;
  FindArguments(model, kernel.entry, seen, arguments);
  return {arguments.begin(), arguments.end()};
}

Verdict Prove(const Model& model, const KernelDescription& kernel, const Range& range,
              std::span<const ArgumentFacts> arguments, Scope scope) {
  // Nothing runs, or the driver refuses it.
  if (range.dimensions == 0 || std::count(range.global.begin(), range.global.end(), 0) > 0)
    return {.is_complete = true, .footprints = Footprints(arguments.size())};
  for (const auto& sizes : {range.offset, range.global, range.local}) {
    if (*std::max_element(sizes.begin(), sizes.end()) > size_t{1} << 48) return {};
  }
  std::vector<bool> written(arguments.size());
  std::optional<Verdict> verdict;
  while (!verdict) verdict = Interpreter(model, range, arguments, kernel.sees_groups, scope, written).Run(kernel.entry);
  return std::move(*verdict);
}

Interpreter::Interpreter(const Model& model, const Range& range, std::span<const ArgumentFacts> arguments,
                         bool sees_groups, Scope scope, std::vector<bool>& written)
    : model_(model), range_(range), scope_(scope), arguments_(arguments), written_(written), loaded_(arguments.size()) {
  for (size_t dimension = 0; dimension < axes_.size(); ++dimension) DescribeAxis(dimension, sees_groups);
}

std::optional<Verdict> Interpreter::Run(uint32_t entry) {
  Path path;
  Call(model_[entry], {}, path);
  if (HasGivenUp()) return Verdict{.steps = solver_.steps};
  for (size_t i = 0; i < loaded_.size(); ++i) {
    if (loaded_[i] && written_[i]) return std::nullopt;
  }
  return Conclude();
}

bool Interpreter::HasGivenUp() const { return is_opaque_ || solver_.steps > kMostSteps; }

std::vector<Value> Interpreter::Call(const Function& function, std::span<const std::pair<int64_t, Value>> passed,
                                     Path& path) {
  Frame frame{function, std::vector<Value>(function.code.size())};
  State state{std::vector<Value>(function.variables.size()), path};
  for (const auto& [variable, value] : passed) state.variables[variable] = value;
  Execute(frame, 0, std::ssize(function.code), state);
  path = state.path;
  return std::move(state.variables);
}

void Interpreter::Execute(Frame& frame, int64_t begin, int64_t end, State& state) {
  if (++nesting_ > kDeepestNesting) is_opaque_ = true;
  for (int64_t at = begin; at < end && state.path.is_reachable && !HasGivenUp(); ++at, ++solver_.steps) {
    const Instruction& one = frame.function.code[at];
    switch (one.op) {
      case Op::kSet:
        state.variables[one.index] = frame.operands[one.a];
        break;
      case Op::kPass:
        frame.passed.emplace_back(one.index, frame.operands[one.a]);
        break;
      case Op::kCall:
        frame.results = Call(model_[one.index], frame.passed, state.path);
        frame.passed.clear();
        break;
      case Op::kAccess:
        Access(frame, one, state.path);
        break;
      case Op::kPixel:
        Pixel(frame, one, state.path);
        break;
      case Op::kUnseen:
        sees_other_memory_ = true;
        break;
      case Op::kOpaque:
        is_opaque_ = true;
        break;
      case Op::kIf:
      case Op::kBlock:
      case Op::kLoop:
        one.op == Op::kIf      ? Branch(frame, at, state)
        : one.op == Op::kBlock ? RunBlock(frame, at, state)
                               : RunLoop(frame, at, state);
        at = one.index - 1;
        break;
      case Op::kLeave:
        frame.departures.push_back({one.index, state, visits_.size()});
        state.path.is_reachable = false;
        break;
      default:
        frame.operands[at] = Evaluate(frame, one, state);
    }
  }
  --nesting_;
}

void Interpreter::Branch(Frame& frame, int64_t at, State& state) {
  const Instruction& branch = frame.function.code[at];
  const Path entry = state.path;
  Path taken = entry;
  Path passed = entry;
  if (const std::optional<Linear> truth = Truth(frame.operands[branch.a], frame.function.code[branch.a].type, entry)) {
    solver_.AssumeNotZero(*truth, taken);
    solver_.AssumeZero(*truth, passed);
  } else {
    taken.is_box = passed.is_box = false;
  }
  if (!taken.is_reachable || !passed.is_reachable) {
    state.path = taken.is_reachable ? taken : passed;
    state.path.is_box = entry.is_box;
    return taken.is_reachable ? Execute(frame, at + 1, branch.number, state)
                              : Execute(frame, branch.number, branch.index, state);
  }
  const size_t departures = frame.departures.size();
  solver_.steps += state.variables.size() / 4;
  std::array<State, 2> arms = {State{state.variables, taken}, State{std::move(state.variables), passed}};
  Execute(frame, at + 1, branch.number, arms[0]);
  Execute(frame, branch.number, branch.index, arms[1]);
  state = Join(frame.function, arms);
  if (frame.departures.size() == departures) state.path.is_box = entry.is_box;
}

void Interpreter::RunBlock(Frame& frame, int64_t at, State& state) {
  const bool was_box = state.path.is_box;
  std::vector<Departure>& departures = frame.departures;
  const auto earlier = std::ssize(departures);
  Execute(frame, at + 1, frame.function.code[at].index, state);
  const auto first = std::stable_partition(departures.begin() + earlier, departures.end(),
                                           [&](const Departure& one) { return one.block != at; });
  if (first != departures.end()) {
    std::vector<State> arrivals;
    arrivals.push_back(std::move(state));
    for (auto one = first; one != departures.end(); ++one) arrivals.push_back(std::move(one->state));
    departures.erase(first, departures.end());
    state = Join(frame.function, arrivals);
  }
  if (std::ssize(departures) == earlier) state.path.is_box = was_box;
}

Interpreter::State Interpreter::Join(const Function& function, std::span<State> states) {
  const auto reachable =
      std::partition(states.begin(), states.end(), [](const State& one) { return one.path.is_reachable; });
  if (reachable - states.begin() < 2) return std::move(states[0]);
  states = states.first(reachable - states.begin());
  absl::InlinedVector<Path, 4> paths;
  for (const State& state : states) paths.push_back(state.path);
  const Path path = solver_.Join(paths);

  std::vector<SymbolId> merged;
  for (size_t variable = 0; variable < function.variables.size(); ++variable) {
    Value& joined = states[0].variables[variable];
    const auto all = [&](auto test) {
      return std::all_of(states.begin() + 1, states.end(),
                         [&](const State& state) { return test(state.variables[variable]); });
    };
    if (!joined.is_defined || all([&](const Value& value) { return value == joined; })) continue;
    if (!all([&](const Value& value) { return value.is_defined && value.object == joined.object; })) {
      joined = {};
      continue;
    }
    const Type type = function.variables[variable];
    std::vector<Alternative> alternatives;
    for (const State& state : states) {
      Linear value = arithmetic_.Exact(state.variables[variable].form, type, state.path);
      const Interval range = solver_.TightRangeOf(value, state.path).Meet(Interval::Of(type));
      alternatives.push_back({std::move(value), range, state.path});
    }
    joined.form = arithmetic_.Merge(std::move(alternatives), path.facts);
    if (!joined.form.terms.empty()) merged.push_back(joined.form.terms[0].symbol);
  }
  for (const SymbolId symbol : merged) solver_[symbol].siblings = merged;
  return {std::move(states[0].variables), path};
}

}  // namespace clsan::proof
