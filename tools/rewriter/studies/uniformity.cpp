#include "studies/uniformity.h"

#include <clang/Basic/SourceManager.h>
#include <algorithm>
#include "builtins.h"
#include "place.h"

namespace clsan::rewriter {

using llvm::dyn_cast;
using llvm::isa;

Uniformity::Uniformity(const clang::ASTContext& ast, const Survey& survey, const Barriers& barriers)
    : ast_(ast), survey_(survey), barriers_(barriers) {
  for (size_t known = SIZE_MAX; std::exchange(known, varying_.size()) != varying_.size();) {
    for (const clang::FunctionDecl* function : survey.functions) {
      if (!function->doesThisDeclarationHaveABody()) continue;
      function_ = function;
      if (survey.is_unit && !IsKernel(*function)) varying_.insert(function->param_begin(), function->param_end());
      Visit(function->getBody(), nullptr);
    }
  }
}

bool Uniformity::IsBefore(clang::SourceLocation one, clang::SourceLocation other) const {
  const clang::SourceManager& sources = ast_.getSourceManager();
  return sources.getFileOffset(sources.getFileLoc(one)) < sources.getFileOffset(sources.getFileLoc(other));
}

bool Uniformity::AddressVaries(const clang::Expr& lvalue) const {
  const std::optional<Place> place = Place::Of(ast_, lvalue);
  return !place || Varies(place->pointer) ||
         std::any_of(place->steps.begin(), place->steps.end(),
                     [&](const Place::Step& step) { return Varies(step.index); });
}

bool Uniformity::Varies(const clang::Expr* value) const {
  if (!value || isa<clang::UnaryExprOrTypeTraitExpr>(value)) return false;
  if (const clang::Expr* lvalue = AddressedBy(*value)) return AddressVaries(*lvalue);
  if (const std::optional<Place> place = value->isGLValue() ? Place::Of(ast_, *value) : std::nullopt)
    return !place->IsSurelyInside(ast_) || IsWritableByOthers(value->getType()) || varying_.contains(place->variable);
  if (const clang::FunctionDecl* callee = CalleeOf(*value)) {
    if (survey_.IsOwn(*callee) ? !callee->hasBody() || varying_.contains(callee->getDefinition())
                               : DiffersAmongWorkItems(callee->getNameAsString(), llvm::cast<clang::CallExpr>(*value)))
      return true;
  }
  return std::any_of(value->child_begin(), value->child_end(), [&](const clang::Stmt* child) {
    return child && (!isa<clang::Expr>(child) || Varies(llvm::cast<clang::Expr>(child)));
  });
}

// One that is declared inside `control` is seen only by those who are in there.
void Uniformity::NoteAssignment(const clang::Expr& lvalue, const clang::Expr* value, const clang::Stmt* control) {
  const std::optional<Place> place = Place::Of(ast_, lvalue);
  if (!place || !place->variable) return;
  if (Varies(value) || !place->IsSurelyInside(ast_) || varying_.contains(function_->getBody()) ||
      (control && IsBefore(place->variable->getLocation(), control->getBeginLoc())))
    varying_.insert(place->variable);
}

void Uniformity::NoteJump(const clang::Stmt& jump, const clang::Stmt* control) {
  if (isa<clang::GotoStmt>(jump)) varying_.insert({function_, function_->getBody()});
  const auto* exit = dyn_cast<clang::ReturnStmt>(&jump);
  if (exit && (control || Varies(exit->getRetValue()))) varying_.insert(function_);
  for (const clang::Stmt* target : llvm::reverse(targets_)) {
    if (isa<clang::ContinueStmt>(jump) && isa<clang::SwitchStmt>(target)) continue;
    // Those who stay in a loop with barriers stay together.
    if (control && !IsBefore(control->getBeginLoc(), target->getBeginLoc()) && !(exit && barriers_.MayReach(target)))
      varying_.insert(target);
    if (!exit) return;
  }
}

void Uniformity::VisitLoop(const clang::Stmt& statement, const clang::Stmt* control) {
  const Loop loop = Loop::Of(statement);
  const bool is_voted = barriers_.MayReach(&statement);
  if (!is_voted && Varies(loop.condition)) varying_.insert(&statement);
  const clang::Stmt* inner = IsUneven(statement) ? &statement : control;
  Visit(loop.start, control);
  for (const clang::Expr* head : {loop.condition, loop.step}) Visit(head, is_voted ? control : inner);
  targets_.push_back(&statement);
  Visit(loop.body, inner);
  targets_.pop_back();
}

void Uniformity::Visit(const clang::Stmt* statement, const clang::Stmt* control) {
  if (!statement) return;
  if (Loop::Of(*statement).body) return VisitLoop(*statement, control);
  if (const auto* declarations = dyn_cast<clang::DeclStmt>(statement)) {
    for (const clang::Decl* declaration : declarations->decls()) {
      const auto* variable = dyn_cast<clang::VarDecl>(declaration);
      if (variable && Varies(variable->getInit())) varying_.insert(variable);
    }
  } else if (const auto* binary = dyn_cast<clang::BinaryOperator>(statement); binary && binary->isAssignmentOp()) {
    NoteAssignment(*binary->getLHS(), binary->getRHS(), control);
  } else if (const auto* unary = dyn_cast<clang::UnaryOperator>(statement); unary && unary->isIncrementDecrementOp()) {
    NoteAssignment(*unary->getSubExpr(), nullptr, control);
  } else if (const clang::Expr* lvalue = AddressedBy(*statement)) {
    if (const std::optional<Place> place = Place::Of(ast_, *lvalue)) varying_.insert(place->variable);
  } else if (isa<clang::ReturnStmt, clang::BreakStmt, clang::ContinueStmt, clang::GotoStmt>(statement)) {
    NoteJump(*statement, control);
  } else if (isa<clang::AsmStmt>(statement)) {
    for (const clang::Stmt* operand : statement->children()) varying_.insert(NamedVariable(operand));
  } else if (const clang::FunctionDecl* callee = CalleeOf(*statement); callee && callee->hasBody()) {
    const auto& call = llvm::cast<clang::CallExpr>(*statement);
    for (unsigned i = 0; i < std::min(call.getNumArgs(), callee->getDefinition()->getNumParams()); ++i) {
      if (Varies(call.getArg(i))) varying_.insert(callee->getDefinition()->getParamDecl(i));
    }
  }

  const clang::Expr* condition = ConditionOf(*statement);
  const auto* choice = dyn_cast<clang::IfStmt>(statement);
  const bool is_voted = choice && (barriers_.SureIn(choice->getThen()) || barriers_.SureIn(choice->getElse()));
  const bool splits = varying_.contains(statement) || (!is_voted && Varies(condition));
  if (isa<clang::SwitchStmt>(statement)) targets_.push_back(statement);
  for (const clang::Stmt* child : statement->children())
    Visit(child, splits && child != condition ? statement : control);
  if (isa<clang::SwitchStmt>(statement)) targets_.pop_back();
}

}  // namespace clsan::rewriter
