#pragma once

#include <string>
#include "studies/uniformity.h"

namespace clsan::rewriter {

// Where a work-group votes, so that it never gets to a barrier divided. A vote is a barrier too, so it can be taken
// only where the group is sure to be together. If any is wanted elsewhere, the functions that share votes with that
// one get none at all.
class VotePlan {
 public:
  struct Vote {
    const clang::CallExpr* barrier;  // That one side is sure to reach. If it is null, a split may be no fault.
    bool arrives_if = true;
  };

  struct Function {
    bool HasVotes() const { return !votes.empty() || !departures.empty() || !compared_calls.empty(); }

    std::map<const clang::Stmt*, Vote> votes;  // By the `if` or the loop.
    // Statements that some may return from the kernel in, each with the first condition of that.
    std::map<const clang::Stmt*, const clang::Expr*> departures;
    std::set<const clang::Stmt*> ghost_returns;
    std::map<const clang::Stmt*, const clang::Stmt*> late_breaks;  // Whose loop's next vote decides them.
    std::set<const clang::CallExpr*> compared_calls;               // Whose arguments must be the same for all.
    std::string obstacle;

    std::set<const clang::FunctionDecl*> callees;  // Those with barriers,
    std::set<const clang::FunctionDecl*> callees_when_split;
  };

  VotePlan(const clang::ASTContext& ast, const Survey& survey, bool may_vote_inside_loops);

  const Function& Of(const clang::FunctionDecl& definition) const { return functions_.at(&definition); }
  // Itself or through its callees.
  bool LeadsToVotes(const clang::FunctionDecl& definition) const;
  bool HasVotes() const;
  bool MaySplit() const;

  const Barriers barriers;
  const Uniformity uniformity;

 private:
  // What comes after the statement in hand.
  struct Sequel {
    const clang::CallExpr* sure = nullptr;
    bool has_barrier_in_turn = false;
    bool has_barrier = false;
    const clang::Stmt* loop = nullptr;
    bool breaks_switch = false;
  };

  struct VaryingJump {
    const clang::Stmt* jump;
    const clang::Expr* condition;
  };

  void Plan(const clang::Stmt* statement, const Sequel& sequel);
  void PlanBlock(const clang::CompoundStmt& block, const Sequel& sequel);
  void PlanIf(const clang::IfStmt& choice, const Sequel& sequel);
  void PlanLoop(const clang::Stmt& statement);
  void PlanCalls(const clang::Stmt* statement);
  void PlanJumps(const clang::Stmt& statement, const Sequel& sequel);
  void FindVaryingJumps(const clang::Stmt* statement, const clang::Expr* condition,
                        const std::vector<const clang::Stmt*>& jumps, std::vector<VaryingJump>& found) const;
  void NeedWholeGroup();
  // For a vote on a branch round a barrier whose two ways meet again.
  void NeedRejoining(const Sequel& sequel);
  void Obstruct(const char* obstacle);
  // Whether the statement, or a function that it calls, has one that passes the test.
  bool Reaches(const clang::Stmt* statement, bool (*test)(const clang::Stmt&, const Survey&),
               std::set<const clang::Stmt*>& seen) const;
  std::vector<const Function*> ReachedFrom(const clang::FunctionDecl& definition) const;
  void SpreadObstacles();

  const Survey& survey_;
  bool may_vote_inside_loops_;
  std::map<const clang::FunctionDecl*, Function> functions_;

  // Of the function in hand.
  Function* function_ = nullptr;
  bool is_kernel_ = false;
  bool may_have_ghosts_ = false;
  bool may_be_split_ = false;
};

}  // namespace clsan::rewriter
