#include "studies/taint_flow.h"

#include <algorithm>
#include "builtins.h"
#include "checks/kernels/fault_buffer_layout.h"

namespace clsan::rewriter {

using llvm::dyn_cast;
using llvm::isa;

TaintFlow::TaintFlow(const clang::ASTContext& ast, const Survey& survey) : ast_(ast), survey_(survey) {
  for (const clang::FunctionDecl* function : survey.functions) FindEscapes(function->getBody());
  for (size_t known = SIZE_MAX; std::exchange(known, tainted_.size()) != tainted_.size();) {
    judged_.clear();
    for (const clang::FunctionDecl* function : survey.functions) {
      if (function->doesThisDeclarationHaveABody()) Visit(function->getBody(), *function);
    }
  }
}

bool TaintFlow::CanHaveTaint(clang::QualType type) const {
  const clang::Type* element = type->getBaseElementTypeUnsafe();
  return (element->isArithmeticType() || element->isVectorType() || element->isRecordType()) &&
         SizeOf(ast_, type) > 0 && SizeOf(ast_, type) <= __clsan_widest_taint;
}

bool TaintFlow::HasTaint(const clang::FunctionDecl& function, unsigned parameter) const {
  const clang::FunctionDecl* definition = function.getDefinition();
  return definition && parameter < definition->getNumParams() && HasTaint(definition->getParamDecl(parameter));
}

void TaintFlow::FindEscapes(const clang::Stmt* statement) {
  if (!statement) return;
  const auto* value = dyn_cast<clang::Expr>(statement);
  const clang::Expr* addressed = AddressedBy(*statement);
  const clang::Expr* lvalue = addressed ? addressed : value && value->isGLValue() ? value : nullptr;
  if (const std::optional<Place> place = lvalue ? Place::Of(ast_, *lvalue) : std::nullopt) {
    if (addressed) escaped_.insert(place->variable);
    FindEscapes(place->pointer);
    for (const Place::Step& step : place->steps) FindEscapes(step.index);
    return;
  }
  for (const clang::Stmt* child : statement->children()) {
    const auto* operand = isa<clang::AsmStmt>(statement) ? dyn_cast<clang::Expr>(child) : nullptr;
    if (const std::optional<Place> place = operand ? Place::Of(ast_, *operand) : std::nullopt)
      escaped_.insert(place->variable);
    FindEscapes(child);
  }
}

bool TaintFlow::IsCandidate(const clang::VarDecl* variable) const {
  return variable && variable->hasLocalStorage() && !IsWritableByOthers(variable->getType()) &&
         !escaped_.contains(variable) && CanHaveTaint(variable->getType());
}

void TaintFlow::Taint(const clang::VarDecl* variable) {
  if (IsCandidate(variable)) tainted_.insert(variable);
}

bool TaintFlow::OnlyAssigns(const clang::Stmt* statement, std::vector<const clang::VarDecl*>& variables) const {
  if (!statement) return true;
  if (!isa<clang::Expr, clang::CompoundStmt, clang::IfStmt, clang::NullStmt, clang::DeclStmt>(statement)) return false;
  const auto* binary = dyn_cast<clang::BinaryOperator>(statement);
  const auto* unary = dyn_cast<clang::UnaryOperator>(statement);
  if (const clang::Expr* lvalue = binary && binary->isAssignmentOp()         ? binary->getLHS()
                                  : unary && unary->isIncrementDecrementOp() ? unary->getSubExpr()
                                                                             : nullptr) {
    if (!IsCandidate(NamedVariable(lvalue)) || lvalue->getType()->isRecordType()) return false;
    variables.push_back(NamedVariable(lvalue));
  } else if (const clang::FunctionDecl* callee = CalleeOf(*statement);
             callee && (survey_.IsOwn(*callee) ||
                        DiffersAmongWorkItems(callee->getNameAsString(), llvm::cast<clang::CallExpr>(*statement)))) {
    return false;
  }
  return llvm::all_of(statement->children(), [&](const clang::Stmt* child) { return OnlyAssigns(child, variables); });
}

std::optional<std::vector<const clang::VarDecl*>> TaintFlow::ChosenBy(const clang::Stmt& branch) const {
  const auto* choice = dyn_cast<clang::IfStmt>(&branch);
  std::vector<const clang::VarDecl*> variables;
  if (!choice || !MayBeTainted(choice->getCond()) || !OnlyAssigns(choice->getThen(), variables) ||
      !OnlyAssigns(choice->getElse(), variables))
    return std::nullopt;
  return variables;
}

void TaintFlow::Visit(const clang::Stmt* statement, const clang::FunctionDecl& function) {
  if (!statement) return;
  // Units must agree on their functions' parameters.
  const bool crosses_calls = !survey_.is_unit;
  if (const auto* declarations = dyn_cast<clang::DeclStmt>(statement)) {
    for (const clang::Decl* declaration : declarations->decls()) {
      const auto* variable = dyn_cast<clang::VarDecl>(declaration);
      if (variable && (!variable->hasInit() || MayBeTainted(variable->getInit()))) Taint(variable);
    }
  } else if (const auto* binary = dyn_cast<clang::BinaryOperator>(statement);
             binary && binary->isAssignmentOp() && MayBeTainted(binary->getRHS())) {
    if (const std::optional<Place> place = Place::Of(ast_, *binary->getLHS())) Taint(place->variable);
  } else if (const auto chosen = ChosenBy(*statement)) {
    for (const clang::VarDecl* variable : *chosen) Taint(variable);
  } else if (const auto* exit = dyn_cast<clang::ReturnStmt>(statement)) {
    if (crosses_calls && MayBeTainted(exit->getRetValue())) tainted_.insert(&function);
  } else if (const clang::FunctionDecl* callee = CalleeOf(*statement);
             crosses_calls && callee && survey_.IsOwn(*callee) && !IsKernel(*callee)) {
    const auto& call = llvm::cast<clang::CallExpr>(*statement);
    for (unsigned i = 0; i < std::min(call.getNumArgs(), callee->getDefinition()->getNumParams()); ++i) {
      if (MayBeTainted(call.getArg(i))) Taint(callee->getDefinition()->getParamDecl(i));
    }
  }
  for (const clang::Stmt* child : statement->children()) Visit(child, function);
}

bool TaintFlow::MayBeTainted(const clang::Expr* value) const {
  if (!value || !CanHaveTaint(value->getType()) || value->getType()->isArrayType()) return false;
  if (!judged_.contains(value)) judged_[value] = Judge(*value);
  return judged_[value];
}

bool TaintFlow::Judge(const clang::Expr& value) const {
  if (isa<clang::UnaryExprOrTypeTraitExpr, clang::ConstantExpr>(value)) return false;
  if (const std::optional<Place> place = value.isGLValue() ? Place::Of(ast_, value) : std::nullopt) {
    return place->variable
               ? HasTaint(place->variable) || IsWritableByOthers(place->variable->getType())
               : place->pointer->getType()->getPointeeType().getAddressSpace() != clang::LangAS::opencl_private;
  }
  if (const auto* binary = dyn_cast<clang::BinaryOperator>(&value); binary && binary->isAssignmentOp())
    return MayBeTainted(binary->isCompoundAssignmentOp() ? binary->getLHS() : binary->getRHS());
  if (const clang::FunctionDecl* callee = CalleeOf(value)) {
    if (survey_.IsOwn(*callee)) return ReturnsTaint(*callee);
    const Builtin::Kind kind = Builtin::Named(callee->getNameAsString()).kind;
    if (kind == Builtin::Kind::kVectorLoad || kind == Builtin::Kind::kAtomic) return true;
  }
  return std::any_of(value.child_begin(), value.child_end(), [&](const clang::Stmt* child) {
    return MayBeTainted(llvm::dyn_cast_or_null<clang::Expr>(child));
  });
}

}  // namespace clsan::rewriter
