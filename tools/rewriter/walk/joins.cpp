// PoCL copies the code after a barrier once for each branch that leaves the barrier's part of the kernel, and then
// takes it that all work-items leave by the same one. A check is a branch too, and the optimizer merges its end into
// the join of the user's `if` or `return`. The kernel then crashes or skips stores. A volatile store keeps the two
// joins apart.

#include "support/text.h"
#include "types.h"
#include "walk/access_walk.h"

namespace clsan::rewriter {

namespace {

constexpr const char* kJoin = " { volatile int __clsan_join = 0; } ";

}  // namespace

void AccessWalk::CollectWithJoin(const clang::Stmt& branch, std::vector<Edit>& edits) {
  if (!keeps_joins_ || !survey_.ReachesBarrier(&branch)) return Collect(&branch, edits);
  if (llvm::isa<clang::Expr>(branch))
    return edits.push_back({source_.SpanOf(branch.getSourceRange()), Cat("({ ", Text(branch), ";", kJoin, "})")});
  Collect(&branch, edits);
  if (llvm::isa<clang::CompoundStmt>(branch)) edits.push_back({source_.SpanOf(branch.getEndLoc()), Cat(kJoin, "}")});
}

const char* AccessWalk::JoinMark() const { return keeps_joins_ ? kJoin : ""; }

std::string AccessWalk::RewriteReturn(const clang::ReturnStmt& exit) {
  const clang::Expr* value = exit.getRetValue();
  const char* join = JoinMark();
  if (function_->getReturnType()->isVoidType())
    return Cat("do { ", value ? Text(*value) : "", ";", join, "return; } while (0)");
  const std::string name = NewName();
  const std::string text = value->getType()->isPointerType()              ? Capture(*value, "*__clsan_result")
                           : taints_ && taints_->ReturnsTaint(*function_) ? CaptureTaint(*value, "__clsan->__returned")
                                                                          : Text(*value);
  return Cat("return ({ ", Declare(ast_, value->getType(), name), " = (", text, ");", join, name, "; })");
}

}  // namespace clsan::rewriter
