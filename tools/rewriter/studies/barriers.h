#pragma once

#include <clang/AST/Stmt.h>
#include <map>
#include <vector>
#include "survey.h"

namespace clsan::rewriter {

// The parts of a loop of any kind. All are null for another statement.
struct Loop {
  static Loop Of(const clang::Stmt& statement);

  const clang::Stmt* start = nullptr;
  const clang::Expr* condition = nullptr;
  const clang::Expr* step = nullptr;
  const clang::Stmt* body = nullptr;
};

// What decides which of its other children a branch, a loop or an operator evaluates. Null if nothing does.
const clang::Expr* ConditionOf(const clang::Stmt& statement);

// The `return`, `break`, `continue` and `goto` statements that leave it.
std::vector<const clang::Stmt*> JumpsOutOf(const clang::Stmt* statement);

// Where the calls lie that a whole work-group must make together. All of these count as barriers.
class Barriers {
 public:
  Barriers(const clang::ASTContext& ast, const Survey& survey) : ast_(ast), survey_(survey) {}

  bool MayReach(const clang::Stmt* statement) const;
  // One that each work-item which enters the statement gets to, unless it gets to another first. Or null.
  const clang::CallExpr* SureIn(const clang::Stmt* statement) const;

 private:
  const clang::CallExpr* FindSure(const clang::Stmt& statement) const;
  bool HasFirstTurn(const Loop& loop) const;

  const clang::ASTContext& ast_;
  const Survey& survey_;
  mutable std::map<const clang::Stmt*, bool> may_reach_;
  mutable std::map<const clang::Stmt*, const clang::CallExpr*> sure_;
};

}  // namespace clsan::rewriter
