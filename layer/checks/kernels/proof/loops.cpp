// A loop is proved by induction. Its first turn suggests what each variable does; one run with those guesses then
// stands for every turn, if they hold again at its end. Those that do not are weakened, and the run is made again.

#include "checks/kernels/proof/interpreter.h"

namespace clsan::proof {

namespace {

// Enough to halve any int down to zero.
constexpr int kMostUnrolledTurns = 33;
constexpr int kMostUnrolledLoops = 2;
constexpr int kFewTurns = 16;
constexpr uint64_t kStepsToSpare = 50'000;

}  // namespace

void Interpreter::RunLoop(Frame& frame, int64_t at, State& state) {
  const Function& function = frame.function;
  LoopMemory& memory = loops_[&function.code[at]];
  // This spares an inner loop its first turn, whose cost would double with each level. Only steps are tried again:
  // weaker guesses would hold, and prove less than new ones.
  std::vector<Guess> guesses = std::exchange(memory.guesses, {});
  bool holds = !guesses.empty();
  for (size_t i = 0; holds && i < guesses.size(); ++i)
    holds = guesses[i].kind == Guess::Kind::kSteps || !state.variables[i].is_defined;
  holds = holds && TryGuesses(frame, at, state, guesses);

  for (int turns = 0; !holds && !HasGivenUp();) {
    const size_t departures = frame.departures.size();
    const size_t visits = visits_.size();
    const bool may_unroll = turns < kMostUnrolledTurns && unrolled_loops_ < kMostUnrolledLoops;
    const bool unrolls = memory.is_unrolled && may_unroll;
    State next = state;
    unrolled_loops_ += unrolls;
    Execute(frame, at + 1, function.code[at].index, next);
    unrolled_loops_ -= unrolls;
    if (!next.path.is_reachable) break;
    if (unrolls && frame.departures.size() == departures) {
      state = std::move(next);
      ++turns;
      continue;
    }
    const bool is_worth_unrolling = may_unroll && !memory.is_unrolled && frame.departures.size() == departures;
    frame.departures.resize(departures);
    visits_.resize(visits);
    guesses.clear();
    for (size_t i = 0; i < function.variables.size(); ++i)
      guesses.push_back(
          FirstGuess(function.variables[i], state.variables[i], state.path, next.variables[i], next.path));
    const auto is_uneven = [&](const Guess& guess) {
      return guess.kind != Guess::Kind::kSteps && state.variables[&guess - guesses.data()].is_defined;
    };
    const auto is_scaled = [](const Guess& guess) { return guess.was_constant && guess.kind != Guess::Kind::kSteps; };
    const auto is_unproved = [](const Visit& visit) { return visit.needed != 0; };
    while (!holds && !HasGivenUp()) {
      const std::optional<Int> most_turns = TryGuesses(frame, at, state, guesses);
      holds = most_turns.has_value();
      // A variable that is halved or doubled is best followed turn by turn. So is one of a short loop that bounds
      // alone say too little of.
      const bool needs_turns = holds ? *most_turns <= kFewTurns && solver_.steps < kStepsToSpare &&
                                           std::any_of(guesses.begin(), guesses.end(), is_uneven) &&
                                           std::any_of(visits_.begin() + visits, visits_.end(), is_unproved)
                                     : std::any_of(guesses.begin(), guesses.end(), is_scaled);
      if (!is_worth_unrolling || !needs_turns) continue;
      frame.departures.resize(departures);
      visits_.resize(visits);
      memory.is_unrolled = true;
      holds = false;
      break;
    }
  }
  if (holds) memory.guesses = std::move(guesses);
  state.path.is_reachable = false;
}

Interpreter::Guess Interpreter::FirstGuess(Type type, const Value& before, const Path& entry, const Value& after,
                                           const Path& back) {
  if (!before.is_defined || !after.is_defined || before.object != after.object) return {};
  if (before == after)
    return {.kind = Guess::Kind::kSteps,
            .range = {1, 0},
            .alignment = before.form.Alignment(),
            .was_constant = before.form.terms.empty()};
  const Linear first = arithmetic_.Exact(before.form, type, entry);
  const Linear second = arithmetic_.Exact(after.form, type, back);
  const Interval step = solver_.RangeOf(second - first, back);
  return {.kind = step.IsPoint() ? Guess::Kind::kSteps : Guess::Kind::kBounded,
          .step = step.low,
          .range = solver_.TightRangeOf(second, back).Meet(Interval::Of(type)),
          .alignment = second.Alignment(),
          .was_constant = first.terms.empty() && second.terms.empty()};
}

// A variable that steps is taken not to have wrapped. That is part of the guess, and is tested with it.
Interpreter::State Interpreter::AnyTurn(const Function& function, const State& entry, std::vector<Guess>& guesses,
                                        SymbolId& turn) {
  State state = entry;
  for (size_t i = 0; i < guesses.size(); ++i) {
    Guess& guess = guesses[i];
    Value& value = state.variables[i];
    if (guess.kind == Guess::Kind::kUndefined || !value.is_defined) {
      guess = {};
      value = {};
    } else if (guess.kind == Guess::Kind::kBounded || guess.step != 0) {
      value.form = arithmetic_.Exact(value.form, function.variables[i], entry.path);
    }
    if (guess.kind != Guess::Kind::kBounded) continue;
    const Interval first = solver_.TightRangeOf(value.form, entry.path).Meet(Interval::Of(function.variables[i]));
    guess.range = guess.range.Empty() ? first : guess.range.Hull(first);
    guess.alignment = std::min(guess.alignment, value.form.Alignment());
    value.form = arithmetic_.Any(guess.range, guess.alignment);
  }

  turn = solver_.Add({.range = {0, Interval::Of({64, false}).high}, .is_dense = true});
  for (size_t i = 0; i < guesses.size(); ++i) {
    const Int step = guesses[i].step;
    if (guesses[i].kind != Guess::Kind::kSteps || step == 0) continue;
    Value& value = state.variables[i];
    const Type type = function.variables[i];
    const bool is_near =
        value.object != Value::kNumber && step > 0 && solver_.IsWithin(value.form, NearOffsets(type), entry.path);
    const Interval limits = guesses[i].limits = is_near ? NearOffsets(type) : Interval::Of(type);
    const Interval first = solver_.RangeOf(value.form, entry.path).Meet(limits);
    Int& last_turn = solver_[turn].range.high;
    last_turn = std::min(
        last_turn, std::max<Int>(0, step > 0 ? (limits.high - first.low) / step : (limits.low - first.high) / step));
    value = Value(value.form.Plus(Linear::Of(turn), step), value.object);
    solver_.Define(step > 0 ? value.form - limits.high : Linear(limits.low) - value.form);
  }
  return state;
}

std::optional<Int> Interpreter::TryGuesses(Frame& frame, int64_t at, const State& entry, std::vector<Guess>& guesses) {
  const size_t departures = frame.departures.size();
  const size_t visits = visits_.size();
  SymbolId turn = 0;
  const State start = AnyTurn(frame.function, entry, guesses, turn);
  State end = start;
  solver_.steps += guesses.size();
  Execute(frame, at + 1, frame.function.code[at].index, end);
  if (end.path.is_reachable && Weaken(frame.function, start, end, guesses)) {
    frame.departures.resize(departures);
    visits_.resize(visits);
    return std::nullopt;
  }
  // Each turn in the interval is sure to come only if the one way out is a test of the turn, ahead of all accesses.
  const bool is_regular = frame.departures.size() == departures + 1 && frame.departures.back().visits == visits &&
                          end.path.is_reachable && end.path.is_box && solver_.RangeOf(turn, end.path).low == 0;
  for (size_t i = visits; i < visits_.size() && !is_regular; ++i) visits_[i].is_sure = false;
  for (size_t i = departures; i < frame.departures.size(); ++i) frame.departures[i].state.path.is_box = false;
  solver_[turn].is_dense = false;
  return end.path.is_reachable ? solver_.RangeOf(turn, end.path).high + 1 : 0;
}

// Returns whether any had to be.
bool Interpreter::Weaken(const Function& function, const State& start, const State& end, std::vector<Guess>& guesses) {
  // A wrong step leads to values that the loop never has, so the bounds wait until the steps are right.
  for (const Guess::Kind kind : {Guess::Kind::kSteps, Guess::Kind::kBounded}) {
    bool is_weaker = false;
    for (size_t i = 0; i < guesses.size(); ++i) {
      Guess& guess = guesses[i];
      const Value& before = start.variables[i];
      const Value& after = end.variables[i];
      if (guess.kind != kind ||
          (after == before && before.is_defined && (kind == Guess::Kind::kBounded || guess.step == 0)))
        continue;
      if (!before.is_defined || !after.is_defined || after.object != before.object) {
        guess.kind = kind == Guess::Kind::kSteps ? Guess::Kind::kBounded : Guess::Kind::kUndefined;
        is_weaker = true;
        continue;
      }
      const Interval limits = Interval::Of(function.variables[i]);
      const Linear next = arithmetic_.Exact(after.form, function.variables[i], end.path);
      if (kind == Guess::Kind::kSteps) {
        if (solver_.RangeOf(next - before.form, end.path) == Interval{guess.step, guess.step} &&
            (guess.step == 0 || guess.limits == limits || solver_.IsWithin(next, guess.limits, end.path)))
          continue;
        guess.kind = Guess::Kind::kBounded;
      } else {
        const Interval range = solver_.TightRangeOf(next, end.path).Meet(limits);
        if (guess.range.Contains(range) && next.Alignment() >= guess.alignment) continue;
        const bool is_last_try = std::exchange(guess.has_widened, true);
        if (is_last_try && range.low < guess.range.low)
          guess.range.low = range.low >= -1 ? std::min<Int>(range.low, 1) : limits.low;
        if (is_last_try && range.high > guess.range.high) guess.range.high = limits.high;
        guess.range = guess.range.Hull(range);
        guess.alignment = std::min(guess.alignment, next.Alignment());
      }
      is_weaker = true;
    }
    if (is_weaker) return true;
  }
  return false;
}

}  // namespace clsan::proof
