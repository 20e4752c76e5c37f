#include "counted_loop.h"

#include <algorithm>
#include "builtins.h"

namespace clsan::rewriter {

using llvm::dyn_cast;
using llvm::isa;

std::optional<CountedLoop> CountedLoop::Of(const clang::ASTContext& ast, const Survey& survey,
                                           const clang::ForStmt& loop) {
  const auto* test = loop.getCond() ? dyn_cast<clang::BinaryOperator>(loop.getCond()->IgnoreParens()) : nullptr;
  if (!test || (test->getOpcode() != clang::BO_LT && test->getOpcode() != clang::BO_LE) || !loop.getInc() ||
      !test->getLHS()->getType()->isIntegerType())
    return std::nullopt;
  CountedLoop counted(ast, survey);
  counted.counter = NamedVariable(test->getLHS()->IgnoreParenImpCasts());
  counted.end = test->getRHS();
  counted.includes_end = test->getOpcode() == clang::BO_LE;
  if (!counted.counter || !survey.IsPlain(*counted.counter) || ast.getTypeSize(counted.counter->getType()) < 32)
    return std::nullopt;

  const clang::Expr* stepped = nullptr;
  if (const auto* unary = dyn_cast<clang::UnaryOperator>(loop.getInc()); unary && unary->isIncrementOp()) {
    stepped = unary->getSubExpr();
  } else if (const auto* sum = dyn_cast<clang::BinaryOperator>(loop.getInc());
             sum && sum->getOpcode() == clang::BO_AddAssign) {
    stepped = sum->getLHS();
    counted.step = sum->getRHS();
  }
  if (NamedVariable(stepped) != counted.counter || survey.ReachesBarrier(loop.getBody()) ||
      !counted.Scan(loop.getBody()) || !counted.changed_.insert(counted.counter).second ||
      !counted.IsInvariant(*counted.end) || (counted.step && !counted.IsInvariant(*counted.step)))
    return std::nullopt;
  return counted;
}

bool CountedLoop::Scan(const clang::Stmt* statement) {
  if (!statement) return true;
  if (isa<clang::ForStmt, clang::WhileStmt, clang::DoStmt, clang::LabelStmt, clang::SwitchCase, clang::AsmStmt>(
          statement))
    return false;
  if (const auto* declarations = dyn_cast<clang::DeclStmt>(statement)) {
    for (const clang::Decl* declaration : declarations->decls()) {
      const auto* variable = dyn_cast<clang::VarDecl>(declaration);
      if (!variable || !variable->hasLocalStorage()) return false;
      changed_.insert(variable);
    }
  } else if (const auto* binary = dyn_cast<clang::BinaryOperator>(statement); binary && binary->isAssignmentOp()) {
    changed_.insert(NamedVariable(binary->getLHS()));
  } else if (const auto* unary = dyn_cast<clang::UnaryOperator>(statement); unary && unary->isIncrementDecrementOp()) {
    changed_.insert(NamedVariable(unary->getSubExpr()));
  }
  return std::all_of(statement->child_begin(), statement->child_end(),
                     [&](const clang::Stmt* child) { return Scan(child); });
}

// It must also be harmless to evaluate where the program would not have.
bool CountedLoop::IsInvariant(const clang::Expr& expression) const {
  const clang::Expr* bare = expression.IgnoreParens();
  if (!bare->getType()->isIntegerType() && !bare->getType()->isPointerType()) return false;
  if (isa<clang::IntegerLiteral, clang::CharacterLiteral>(bare)) return true;
  if (const auto* name = dyn_cast<clang::DeclRefExpr>(bare)) {
    const auto* variable = dyn_cast<clang::VarDecl>(name->getDecl());
    return variable ? survey_.IsPlain(*variable) && !changed_.contains(variable)
                    : isa<clang::EnumConstantDecl>(name->getDecl());
  }
  if (const auto* cast = dyn_cast<clang::CastExpr>(bare)) {
    const clang::CastKind kind = cast->getCastKind();
    return (kind == clang::CK_LValueToRValue || kind == clang::CK_NoOp || kind == clang::CK_IntegralCast ||
            kind == clang::CK_BitCast) &&
           IsInvariant(*cast->getSubExpr());
  }
  if (const auto* binary = dyn_cast<clang::BinaryOperator>(bare)) {
    if (binary->getOpcode() == clang::BO_Div || binary->getOpcode() == clang::BO_Rem) {
      const auto divisor = binary->getRHS()->getIntegerConstantExpr(ast_);
      if (!divisor || !divisor->isStrictlyPositive()) return false;
    }
    return !binary->isAssignmentOp() && !binary->isCommaOp() && IsInvariant(*binary->getLHS()) &&
           IsInvariant(*binary->getRHS());
  }
  const auto* call = dyn_cast<clang::CallExpr>(bare);
  if (!call || !call->getDirectCallee() || survey_.IsOwn(*call->getDirectCallee())) return false;
  const std::string name = call->getDirectCallee()->getNameAsString();
  return (WorkItemQueryNamed(name) || name == "min" || name == "max") &&
         std::all_of(call->arg_begin(), call->arg_end(), [&](const clang::Expr* one) { return IsInvariant(*one); });
}

// Modulo its type's range. Widening a value that may have wrapped would break that, so only the counter may be.
bool CountedLoop::IsLinear(const clang::Expr& expression) const {
  const clang::Expr* bare = expression.IgnoreParens();
  if (!bare->getType()->isIntegerType() || ast_.getTypeSize(bare->getType()) < 32) return false;
  if (NamedVariable(bare) == counter) return true;
  if (const auto* cast = dyn_cast<clang::CastExpr>(bare)) {
    const clang::Expr& operand = *cast->getSubExpr();
    return IsLinear(operand) && (NamedVariable(operand.IgnoreParenImpCasts()) == counter ||
                                 ast_.getTypeSize(operand.getType()) == ast_.getTypeSize(cast->getType()));
  }
  const auto* binary = dyn_cast<clang::BinaryOperator>(bare);
  if (!binary || (!binary->isAdditiveOp() && binary->getOpcode() != clang::BO_Mul)) return false;
  return (IsLinear(*binary->getLHS()) && IsInvariant(*binary->getRHS())) ||
         (IsInvariant(*binary->getLHS()) && IsLinear(*binary->getRHS()));
}

const clang::Expr* CountedLoop::MovingIndex(const Place& place) const {
  constexpr int64_t kLongestStride = 1 << 24;
  if (place.pointer ? !IsInvariant(*place.pointer) : changed_.contains(place.variable)) return nullptr;
  const clang::Expr* moving = nullptr;
  for (const Place::Step& step : place.steps) {
    if (!step.index || IsInvariant(*step.index)) continue;
    if (moving || step.stride > kLongestStride || !IsLinear(*step.index)) return nullptr;
    moving = step.index;
  }
  return moving;
}

}  // namespace clsan::rewriter
