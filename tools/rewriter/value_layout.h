#pragma once

#include <clang/AST/ASTContext.h>
#include <optional>
#include "emitters/emitter.h"
#include "place.h"

// Where a value's numbers and bytes lie.
namespace clsan::rewriter {

// A scalar has one lane.
struct LaneShape {
  static LaneShape Of(const clang::ASTContext& ast, clang::QualType type);

  // Less a 3-vector's fourth lane.
  int64_t Bytes() const { return count * size; }

  int64_t count;
  int64_t size;
};

// The runs in which these lanes of a vector lie, from its start.
std::vector<Run> RunsOfLanes(llvm::ArrayRef<uint32_t> lanes, int64_t lane_size);
// Those of an lvalue, from its place's offset. Empty if it is a lane that only the running program knows.
std::vector<Run> RunsOf(const clang::ASTContext& ast, const clang::Expr& lvalue, const Place& place);

// Those of a private value, with no padding, and nothing of unions. Empty if there are very many.
std::optional<std::vector<Scalar>> ScalarsOf(const clang::ASTContext& ast, clang::QualType type,
                                             const std::string& value);

bool ContainsFloat(clang::QualType type);

}  // namespace clsan::rewriter
