#pragma once

#include <map>
#include <set>
#include "place.h"
#include "survey.h"

namespace clsan::rewriter {

// Which private values may be undefined, and so need a taint beside them. A variable whose address is taken, or which
// is too wide, has none: what is stored there counts as defined.
class TaintFlow {
 public:
  TaintFlow(const clang::ASTContext& ast, const Survey& survey);

  bool HasTaint(const clang::VarDecl* variable) const { return tainted_.contains(variable); }
  bool HasTaint(const clang::FunctionDecl& function, unsigned parameter) const;
  bool ReturnsTaint(const clang::FunctionDecl& function) const { return tainted_.contains(function.getDefinition()); }
  // For an lvalue, that is what would be loaded from it.
  bool MayBeTainted(const clang::Expr* value) const;
  // The variables that it assigns, if that is all it does. Like `?:`, it then only passes its condition's taint on.
  std::optional<std::vector<const clang::VarDecl*>> ChosenBy(const clang::Stmt& branch) const;
  bool CanHaveTaint(clang::QualType type) const;

 private:
  void FindEscapes(const clang::Stmt* statement);
  void Visit(const clang::Stmt* statement, const clang::FunctionDecl& function);
  bool OnlyAssigns(const clang::Stmt* statement, std::vector<const clang::VarDecl*>& variables) const;
  bool IsCandidate(const clang::VarDecl* variable) const;
  void Taint(const clang::VarDecl* variable);
  bool Judge(const clang::Expr& value) const;

  const clang::ASTContext& ast_;
  const Survey& survey_;
  std::set<const clang::VarDecl*> escaped_;
  std::set<const clang::Decl*> tainted_;  // Variables, and the results of functions.
  mutable std::map<const clang::Expr*, bool> judged_;
};

}  // namespace clsan::rewriter
