#include "studies/signals.h"

#include <clang/Basic/SourceManager.h>
#include "builtins.h"
#include "studies/barriers.h"
#include "types.h"

namespace clsan::rewriter {

using llvm::dyn_cast;
using llvm::isa;

Signals::Signals(const Survey& survey) : has_atomics_or_fences(survey.is_unit), survey_(survey) {
  for (const clang::FunctionDecl* function : survey.functions) {
    if (function->doesThisDeclarationHaveABody()) Visit(function->getBody(), true);
  }
}

void Signals::Visit(const clang::Stmt* statement, bool is_discarded) {
  if (!statement) return;
  if (const clang::FunctionDecl* callee = CalleeOf(*statement); callee && !survey_.IsOwn(*callee)) {
    const std::string name = callee->getNameAsString();
    has_atomics_or_fences = has_atomics_or_fences || name.starts_with("atom") || name.ends_with("mem_fence");
    if (is_discarded || callee->getReturnType()->isVoidType()) discarded_.insert(statement);
  }
  const auto* value = dyn_cast<clang::Expr>(statement);
  const auto* binary = dyn_cast<clang::BinaryOperator>(statement);
  for (const clang::Stmt* child : statement->children()) {
    const bool hands_on = isa<clang::ParenExpr, clang::CastExpr, clang::StmtExpr, clang::CompoundStmt>(statement) ||
                          (binary && binary->isCommaOp());
    const auto* block = dyn_cast<clang::CompoundStmt>(statement);
    const bool drops =
        (block && child != block->body_back()) || (binary && binary->isCommaOp() && child == binary->getLHS()) ||
        (!value && !block && !isa<clang::ReturnStmt, clang::DeclStmt>(statement) && child != ConditionOf(*statement));
    Visit(child, drops || (hands_on && is_discarded));
  }
}

bool Signals::IsFlag(const clang::Expr& lvalue) const {
  const clang::LangAS space = lvalue.getType().getAddressSpace();
  return has_atomics_or_fences && lvalue.getType().isVolatileQualified() &&
         (space == clang::LangAS::opencl_global || space == clang::LangAS::opencl_generic);
}

Signals::Reach Signals::In(const clang::Stmt* statement) const {
  if (!statement) return kNone;
  const auto [known, is_new] = reach_.try_emplace(statement, kNone);
  if (!is_new) return known->second;
  Reach reach = kNone;
  const clang::FunctionDecl* callee = CalleeOf(*statement);
  if (callee && survey_.IsOwn(*callee)) {
    reach = callee->hasBody() ? In(callee->getBody()) : kDevice;
  } else if (callee && !discarded_.contains(statement) &&
             Builtin::Named(callee->getNameAsString()).kind == Builtin::Kind::kAtomic) {
    const clang::Expr& pointer = Unconverted(*llvm::cast<clang::CallExpr>(statement)->getArg(0));
    reach = SpaceBehind(pointer.getType()) == kLocalSpace ? kGroup : kDevice;
  } else if (const auto* cast = dyn_cast<clang::CastExpr>(statement);
             cast && cast->getCastKind() == clang::CK_LValueToRValue && IsFlag(*cast->getSubExpr())) {
    reach = kDevice;
  }
  for (const clang::Stmt* child : statement->children()) reach = std::max(reach, In(child));
  return known->second = reach;
}

Signals::Reach Signals::Before(const clang::CallExpr& barrier, const clang::FunctionDecl& function) const {
  Reach reach = kNone;
  if (!IsKernel(function)) {
    for (const clang::FunctionDecl* other : survey_.functions) reach = std::max(reach, In(other->getBody()));
    return reach;
  }
  const clang::SourceManager& sources = function.getASTContext().getSourceManager();
  for (const clang::Stmt* statement : function.getBody()->children()) {
    if (sources.isBeforeInTranslationUnit(barrier.getEndLoc(), statement->getBeginLoc())) break;
    reach = std::max(reach, In(statement));
  }
  return reach;
}

}  // namespace clsan::rewriter
