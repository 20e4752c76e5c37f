#include "studies/barriers.h"

#include <algorithm>
#include "builtins.h"

namespace clsan::rewriter {

using llvm::dyn_cast;
using llvm::isa;

Loop Loop::Of(const clang::Stmt& statement) {
  if (const auto* loop = dyn_cast<clang::ForStmt>(&statement))
    return {loop->getInit(), loop->getCond(), loop->getInc(), loop->getBody()};
  if (const auto* loop = dyn_cast<clang::WhileStmt>(&statement))
    return {nullptr, loop->getCond(), nullptr, loop->getBody()};
  if (const auto* loop = dyn_cast<clang::DoStmt>(&statement))
    return {nullptr, loop->getCond(), nullptr, loop->getBody()};
  return {};
}

const clang::Expr* ConditionOf(const clang::Stmt& statement) {
  if (const auto* choice = dyn_cast<clang::IfStmt>(&statement)) return choice->getCond();
  if (const auto* choice = dyn_cast<clang::SwitchStmt>(&statement)) return choice->getCond();
  if (const auto* choice = dyn_cast<clang::ConditionalOperator>(&statement)) return choice->getCond();
  if (const auto* choice = dyn_cast<clang::BinaryConditionalOperator>(&statement)) return choice->getCommon();
  if (const auto* binary = dyn_cast<clang::BinaryOperator>(&statement); binary && binary->isLogicalOp())
    return binary->getLHS();
  return Loop::Of(statement).condition;
}

std::vector<const clang::Stmt*> JumpsOutOf(const clang::Stmt* statement) {
  if (!statement) return {};
  if (isa<clang::ReturnStmt, clang::BreakStmt, clang::ContinueStmt, clang::GotoStmt>(statement)) return {statement};
  const bool is_loop = Loop::Of(*statement).body;
  std::vector<const clang::Stmt*> jumps;
  for (const clang::Stmt* child : statement->children()) {
    for (const clang::Stmt* jump : JumpsOutOf(child)) {
      const bool stays = isa<clang::BreakStmt>(jump) ? is_loop || isa<clang::SwitchStmt>(statement)
                                                     : is_loop && isa<clang::ContinueStmt>(jump);
      if (!stays) jumps.push_back(jump);
    }
  }
  return jumps;
}

bool Barriers::MayReach(const clang::Stmt* statement) const {
  if (!statement) return false;
  const auto [known, is_new] = may_reach_.try_emplace(statement, false);
  if (!is_new) return known->second;
  const clang::FunctionDecl* callee = CalleeOf(*statement);
  return known->second = (callee && (survey_.IsOwn(*callee) ? MayReach(callee->getBody())
                                                            : NeedsWholeGroup(callee->getNameAsString()))) ||
                         std::any_of(statement->child_begin(), statement->child_end(),
                                     [&](const clang::Stmt* child) { return MayReach(child); });
}

const clang::CallExpr* Barriers::SureIn(const clang::Stmt* statement) const {
  if (!MayReach(statement)) return nullptr;
  const auto [known, is_new] = sure_.try_emplace(statement, nullptr);
  if (is_new) known->second = FindSure(*statement);
  return known->second;
}

const clang::CallExpr* Barriers::FindSure(const clang::Stmt& statement) const {
  const clang::Expr* condition = ConditionOf(statement);
  const Loop loop = Loop::Of(statement);
  if (isa<clang::DoStmt>(statement) || (loop.body && HasFirstTurn(loop))) return SureIn(loop.body);
  if (const auto* choice = dyn_cast<clang::IfStmt>(&statement);
      choice && SureIn(choice->getElse()) && SureIn(choice->getThen()))
    return SureIn(choice->getThen());
  if (condition) return SureIn(condition);
  for (const clang::Stmt* child : statement.children()) {
    if (const clang::CallExpr* barrier = SureIn(child)) return barrier;
    if (!JumpsOutOf(child).empty()) return nullptr;
  }
  const clang::FunctionDecl* callee = CalleeOf(statement);
  if (callee && survey_.IsOwn(*callee)) return SureIn(callee->getBody());
  return callee && NeedsWholeGroup(callee->getNameAsString()) ? llvm::cast<clang::CallExpr>(&statement) : nullptr;
}

bool Barriers::HasFirstTurn(const Loop& loop) const {
  const auto constant = [&](const clang::Expr* value) -> std::optional<int64_t> {
    clang::Expr::EvalResult result;
    if (!value || !value->EvaluateAsInt(result, ast_) || result.Val.getInt().isNegative()) return std::nullopt;
    return static_cast<int64_t>(result.Val.getInt().getLimitedValue(INT64_MAX));
  };
  if (!loop.condition || constant(loop.condition) > 0) return true;
  const auto* test = dyn_cast<clang::BinaryOperator>(loop.condition->IgnoreParens());
  const clang::VarDecl* counter = test ? NamedVariable(test->getLHS()->IgnoreParenImpCasts()) : nullptr;
  if (!counter || !loop.start) return false;
  std::optional<int64_t> first;
  if (const auto* declarations = dyn_cast<clang::DeclStmt>(loop.start);
      declarations && declarations->isSingleDecl() && declarations->getSingleDecl() == counter) {
    first = constant(counter->getInit());
  } else if (const auto* assignment = dyn_cast<clang::BinaryOperator>(loop.start);
             assignment && assignment->getOpcode() == clang::BO_Assign &&
             NamedVariable(assignment->getLHS()) == counter) {
    first = constant(assignment->getRHS());
  }
  const std::optional<int64_t> end = constant(test->getRHS());
  if (!first || !end) return false;
  const clang::BinaryOperatorKind kind = test->getOpcode();
  return *first < *end   ? kind == clang::BO_LT || kind == clang::BO_LE || kind == clang::BO_NE
         : *first > *end ? kind == clang::BO_GT || kind == clang::BO_GE || kind == clang::BO_NE
                         : kind == clang::BO_LE || kind == clang::BO_GE;
}

}  // namespace clsan::rewriter
