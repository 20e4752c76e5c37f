#include "images.h"

#include <clang/AST/ASTContext.h>
#include <clang/Basic/SourceManager.h>
#include <algorithm>
#include "checks/kernels/fault_buffer_layout.h"
#include "survey.h"

namespace clsan::rewriter {

namespace {

bool TypeNameHas(clang::QualType type, const char* part) {
  return type.getCanonicalType().getAsString().find(part) != std::string::npos;
}

// What a number means in a sampler is the driver's own business.
bool HasWrittenNumber(const clang::SourceManager& sources, const clang::Stmt& statement) {
  if (llvm::isa<clang::DeclRefExpr>(statement)) return true;
  if (llvm::isa<clang::IntegerLiteral>(statement)) return statement.getBeginLoc().isFileID();
  return std::any_of(statement.child_begin(), statement.child_end(),
                     [&](const clang::Stmt* child) { return HasWrittenNumber(sources, *child); });
}

}  // namespace

std::optional<ImageCall> ImageCall::Of(const clang::CallExpr& call) {
  ImageCall parts{.writes = call.getDirectCallee()->getNameAsString().starts_with("write")};
  if (call.getArg(1)->getType()->isSamplerT()) parts.sampler = call.getArg(1);
  const unsigned place = parts.sampler ? 2 : 1;
  if (!parts.writes && call.getNumArgs() > place + 1) return std::nullopt;
  parts.coordinates = call.getArg(place);

  const clang::QualType image = call.getArg(0)->getType();
  parts.axes = {"width"};
  if (!TypeNameHas(image, "image1d")) parts.axes.push_back("height");
  if (TypeNameHas(image, "image3d")) parts.axes.push_back("depth");
  if (TypeNameHas(image, "_array") && parts.writes) parts.axes.push_back("array_size");
  return parts;
}

SamplerSource SamplerSource::Of(const clang::ASTContext& ast, const clang::Expr& sampler) {
  // As in Clang's opencl-c-base.h.
  constexpr uint64_t kNormalizedBit = 1;
  constexpr uint64_t kAddressingBits = 0xE;
  const clang::Expr* bare = sampler.IgnoreParenImpCasts();
  if (const clang::VarDecl* variable = NamedVariable(bare)) {
    if (const auto* parameter = llvm::dyn_cast<clang::ParmVarDecl>(variable))
      return {.parameter = parameter->getType()->isSamplerT() ? parameter : nullptr};
    const bool is_fixed = variable->getType()->isSamplerT() || variable->getType().isConstant(ast);
    const clang::Expr* value = is_fixed ? variable->getAnyInitializer() : nullptr;
    return value && NamedVariable(value->IgnoreParenImpCasts()) != variable ? Of(ast, *value) : SamplerSource{};
  }
  const auto bits = bare->getType()->isIntegerType() ? bare->getIntegerConstantExpr(ast)
                                                     : decltype(bare->getIntegerConstantExpr(ast))();
  if (!bits || HasWrittenNumber(ast.getSourceManager(), *bare)) return {};
  return {.mode = (bits->getZExtValue() & kAddressingBits ? 0 : __clsan_sampler_has_no_addressing) |
                  (bits->getZExtValue() & kNormalizedBit ? __clsan_sampler_is_normalized : 0)};
}

int CoordinateOf(clang::QualType image, std::string_view axis) {
  return axis == "width" ? 0 : axis == "height" || TypeNameHas(image, "image1d") ? 1 : 2;
}

}  // namespace clsan::rewriter
