#pragma once

#include <clang/AST/Expr.h>
#include <optional>
#include <vector>

namespace clsan::rewriter {

// A call of read_image* or write_image*.
struct ImageCall {
  // Empty for a read of a level or a sample.
  static std::optional<ImageCall> Of(const clang::CallExpr& call);

  bool writes = false;
  const clang::Expr* sampler = nullptr;
  const clang::Expr* coordinates = nullptr;
  // Along which the coordinates must lie inside, as get_image_* names them. A read clamps an array's layer.
  std::vector<const char*> axes{};
};

// Where a sampler's mode comes from. Both are empty if it is not known.
struct SamplerSource {
  static SamplerSource Of(const clang::ASTContext& ast, const clang::Expr& sampler);

  const clang::ParmVarDecl* parameter = nullptr;
  std::optional<int> mode{};  // As fault_buffer_layout.h has it.
};

// Which coordinate goes with an axis.
int CoordinateOf(clang::QualType image, std::string_view axis);

}  // namespace clsan::rewriter
