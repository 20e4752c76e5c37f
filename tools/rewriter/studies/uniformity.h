#pragma once

#include <set>
#include "studies/barriers.h"

namespace clsan::rewriter {

// Which values may differ among the work-items of a group that get to them together. The others come from arguments,
// sizes and group ids alone. Whatever is loaded varies, since a ghost loads zeros.
class Uniformity {
 public:
  Uniformity(const clang::ASTContext& ast, const Survey& survey, const Barriers& barriers);

  bool Varies(const clang::Expr* value) const;
  // Whether some work-items may make other turns, or parts of turns, than the rest.
  bool IsUneven(const clang::Stmt& loop) const { return varying_.contains(&loop); }

 private:
  // `control` is the innermost statement round it that only some may be inside of.
  void Visit(const clang::Stmt* statement, const clang::Stmt* control);
  void VisitLoop(const clang::Stmt& statement, const clang::Stmt* control);
  void NoteJump(const clang::Stmt& jump, const clang::Stmt* control);
  void NoteAssignment(const clang::Expr& lvalue, const clang::Expr* value, const clang::Stmt* control);
  bool AddressVaries(const clang::Expr& lvalue) const;
  bool IsBefore(clang::SourceLocation one, clang::SourceLocation other) const;

  const clang::ASTContext& ast_;
  const Survey& survey_;
  const Barriers& barriers_;
  std::set<const void*> varying_;  // Variables, the results of functions, loops and switches.

  const clang::FunctionDecl* function_ = nullptr;
  std::vector<const clang::Stmt*> targets_;  // The loops and switches round the statement in hand.
};

}  // namespace clsan::rewriter
