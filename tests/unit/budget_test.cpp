// Budgets, on a clock of the test's own.

#include "support/budget.h"

#include <gtest/gtest.h>

#include <vector>

namespace clsan::test {
namespace {

using namespace std::chrono_literals;

uint64_t now_ms = 0;

Budget OnePercent() {
  now_ms = 1;
  return {5ms, 0.01, [] { return now_ms; }};
}

TEST(Budget, SavesUpForACheckThatCostsMoreThanTheReserve) {
  Budget budget = OnePercent();
  while (!budget.Spend(50ms) && now_ms < 100'000) ++now_ms;
  EXPECT_NEAR(static_cast<double>(now_ms), 4500, 10);
}

TEST(Budget, EveryCheckGetsATurnWithinTwiceTheShare) {
  Budget budget = OnePercent();
  const std::vector<Budget::Duration> costs = {5us, 100us, 100us, 7ms, 200ms};
  std::vector<Budget::Turn> turns(costs.size());
  std::vector<int> served(costs.size());
  Budget::Duration spent{};
  for (; now_ms < 100'000; ++now_ms) {
    for (size_t i = 0; i < costs.size(); ++i) {
      if (!budget.SpendOrBook(costs[i], {&turns[i]})) continue;
      ++served[i];
      spent += costs[i];
    }
  }
  // A round of all of them takes 21 s at this share.
  for (const int count : served) EXPECT_GE(count, 4);
  EXPECT_LE(spent, 2 * 1s + 5ms);
}

TEST(Budget, NextChanceIsWhenItFirstAgrees) {
  for (const Budget::Duration cost : {Budget::Duration(155), Budget::Duration(3001), Budget::Duration(20'000)}) {
    Budget budget = OnePercent();
    Budget::Turn turn;
    for (int round = 0; round < 10; ++round) {
      while (budget.SpendOrBook(cost, {&turn})) continue;
      const uint64_t chance_ms = budget.NextChanceMs(cost, {&turn});
      while (!budget.SpendOrBook(cost, {&turn})) ++now_ms;
      EXPECT_LE(chance_ms, now_ms);
      EXPECT_GE(chance_ms + 1, now_ms);
    }
  }
}

TEST(Budget, CancelledTurnsDoNotDelayOthers) {
  Budget budget = OnePercent();
  for (int i = 0; i < 1000; ++i) {
    Budget::Turn short_lived;
    ASSERT_FALSE(budget.SpendOrBook(10ms, {&short_lived}));
    budget.Cancel(short_lived);
  }
  Budget::Turn turn;
  ASSERT_FALSE(budget.SpendOrBook(10ms, {&turn}));
  EXPECT_NEAR(turn.due_ms, 1001, 1);
}

}  // namespace
}  // namespace clsan::test
