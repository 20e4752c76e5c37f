#pragma once

#include <map>
#include <set>
#include "survey.h"

namespace clsan::rewriter {

// Where a work-item may learn of another's progress without a barrier: from the result of an atomic, or from a volatile
// flag. Locks and counters are made of these, and give an order that epochs do not show.
class Signals {
 public:
  // How far one can come from. A work-item's `__acquired` is one of these.
  enum Reach { kNone, kGroup, kDevice };

  explicit Signals(const Survey& survey);

  bool IsUsed(const clang::CallExpr& atomic) const { return !discarded_.contains(&atomic); }
  bool IsFlag(const clang::Expr& lvalue) const;
  // Of all that running it may receive.
  Reach In(const clang::Stmt* statement) const;
  // Of all that any work-item may have received when it gets to this call, in this function.
  Reach Before(const clang::CallExpr& barrier, const clang::FunctionDecl& function) const;

  bool has_atomics_or_fences = false;

 private:
  void Visit(const clang::Stmt* statement, bool is_discarded);

  const Survey& survey_;
  std::set<const clang::Stmt*> discarded_;
  mutable std::map<const clang::Stmt*, Reach> reach_;
};

}  // namespace clsan::rewriter
