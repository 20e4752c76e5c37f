#pragma once

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/Decl.h>
#include <map>
#include <set>
#include <vector>
#include "clang_versions.h"

namespace clsan::rewriter {

// What must be known of the whole source before any of it is rewritten.
struct Survey {
  // Throws Refusal.
  Survey(const clang::ASTContext& ast, bool is_unit);

  // Whether it is the user's, and so gains parameters. The rest are the driver's.
  bool IsOwn(const clang::FunctionDecl& function) const;
  // Whether only assignments to its name can change it, unless it is an array or a structure.
  bool IsPlain(const clang::VarDecl& variable) const;
  // Whether it is a plain pointer or image, so that its region can be kept beside it.
  bool IsTraceable(const clang::VarDecl& variable) const;
  // Whether running it can lead to a barrier, through any number of calls.
  bool ReachesBarrier(const clang::Stmt* statement) const;

  bool is_unit;
  std::vector<const clang::FunctionDecl*> functions;  // Each declaration of the user's own.
  std::vector<const clang::TagDecl*> unnamed_tags;
  std::set<const clang::VarDecl*> escaped;
  bool calls_kernels = false;
  bool has_state = false;
  bool uses_sub_groups = false;
  bool fills_floats_unseen = false;  // Outside global memory, by integer stores or by asynchronous copies.
  bool has_barriers = false;
  bool guesses_local_pointers = false;  // By to_local, which a CPU's driver may answer for any pointer.
  bool reaches_other_memory = false;    // A global pointer may come from somewhere other than an argument.

 private:
  void Visit(const clang::DeclContext& scope);
  void Visit(const clang::Stmt* statement);

  std::set<llvm::StringRef> outer_tags_;
  mutable std::map<const clang::FunctionDecl*, bool> reaches_barrier_;
};

// Null unless it is just a name.
const clang::VarDecl* NamedVariable(const clang::Stmt* statement);

// Null unless it is a call of a function by its name.
const clang::FunctionDecl* CalleeOf(const clang::Stmt& statement);
// The lvalue whose address it takes, or null.
const clang::Expr* AddressedBy(const clang::Stmt& statement);
// Whether an object of this type lies in local or global memory.
bool IsWritableByOthers(clang::QualType type);

inline bool IsKernel(const clang::FunctionDecl& function) {
  return function.getMostRecentDecl()->hasAttr<KernelAttribute>();
}

}  // namespace clsan::rewriter
