#pragma once

#include <clang/AST/Decl.h>
#include <clang/AST/Expr.h>
#include <map>
#include <set>
#include <vector>

namespace clsan::rewriter {

// What the walk has found, which the model must agree with.

struct Site {
  uint32_t number = 0;
  int64_t size = 0;
  int64_t alignment = 1;
  int mode = 0;
};

struct WalkedFunction {
  uint32_t number = 0;
  // By the lvalue or the call, which has one for each of its pointers.
  std::map<const clang::Expr*, std::vector<Site>> sites;
  std::set<const clang::FunctionDecl*> callees;  // Their definitions.
  bool has_gap = false;                          // It may use memory where no site is.
  bool has_unseen_accesses = false;              // To local or global memory.
  bool has_assembly = false;
  bool sees_groups = false;
};

// By definition.
using WalkedFunctions = std::map<const clang::FunctionDecl*, WalkedFunction>;

}  // namespace clsan::rewriter
