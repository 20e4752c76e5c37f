#pragma once

#include <clang/AST/Stmt.h>
#include <optional>
#include <set>
#include "place.h"
#include "survey.h"

namespace clsan::rewriter {

// An innermost `for (...; counter < end; counter += step)` that can be written twice, and whose end and step can be
// evaluated ahead of it.
class CountedLoop {
 public:
  static std::optional<CountedLoop> Of(const clang::ASTContext& ast, const Survey& survey, const clang::ForStmt& loop);

  // The subscript that moves by the same amount for each unit of the counter, if all else in the place stands still.
  const clang::Expr* MovingIndex(const Place& place) const;

  const clang::VarDecl* counter = nullptr;
  const clang::Expr* end = nullptr;
  bool includes_end = false;
  const clang::Expr* step = nullptr;  // Null for one.

 private:
  CountedLoop(const clang::ASTContext& ast, const Survey& survey) : ast_(ast), survey_(survey) {}

  bool Scan(const clang::Stmt* statement);
  bool IsInvariant(const clang::Expr& expression) const;
  bool IsLinear(const clang::Expr& expression) const;

  const clang::ASTContext& ast_;
  const Survey& survey_;
  std::set<const clang::VarDecl*> changed_;  // Or declared, in the body.
};

}  // namespace clsan::rewriter
