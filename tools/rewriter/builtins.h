#pragma once

#include <clang/AST/Expr.h>
#include <optional>
#include <string_view>
#include "checks/kernels/proof/model.h"

namespace clsan::rewriter {

// What one of the language's functions does with its pointers.
struct Builtin {
  enum class Kind {
    kUnknown,
    kHarmless,
    kVectorLoad,    // (offset, pointer)
    kVectorStore,   // (data, offset, pointer)
    kAtomic,        // (object, ...), and for a comparing exchange (object, expected, ...)
    kSecondResult,  // (..., pointer)
    kAsyncCopy,     // (to, from, count, [stride,] event)
    kImageAccess,   // (image, [sampler,] coordinates, ...)
  };

  static Builtin Named(std::string_view name);

  Kind kind = Kind::kUnknown;
  int mode = 0;   // Of an atomic.
  int lanes = 1;  // Of a vector, and how far apart two of them lie.
  int stride = 1;
  bool is_aligned = false;  // To the stride, and not only to a lane.
};

// Whether a CPU's driver makes the work-items wait for each other in this built-in function.
bool IsCollective(std::string_view name);
// Whether all work-items of a group must make the same call of it; and with the same arguments.
bool NeedsWholeGroup(std::string_view name);
bool NeedsSameArguments(std::string_view name);
// Whether a call of it may give them different results, for the same arguments.
bool DiffersAmongWorkItems(std::string_view name, const clang::CallExpr& call);
// Whether this call of one of the driver's functions may use memory in a way that is not known.
bool IsUnknownAccess(const clang::CallExpr& call);
std::optional<proof::WorkItemQuery> WorkItemQueryNamed(std::string_view name);
bool DependsOnGroups(std::string_view name);
bool DependsOnSubGroups(std::string_view name);

}  // namespace clsan::rewriter
