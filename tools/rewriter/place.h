#pragma once

#include <clang/AST/Expr.h>
#include <optional>
#include <string>
#include <vector>

namespace clsan::rewriter {

// An lvalue, taken apart into the object that it lies in and the way from there. A check keeps that way as it is: a
// pointer straight to a packed member would lose its alignment, and a vector's components have no address.
struct Place {
  struct Step {
    std::string selector{};              // Such as ".x" or "[3]", or else
    const clang::Expr* index = nullptr;  // a subscript that is not a constant,
    int64_t stride = 0;                  // in these units.
  };

  // Empty for one that lies in a temporary.
  static std::optional<Place> Of(const clang::ASTContext& ast, const clang::Expr& lvalue);

  bool HasSubscript() const;  // That is not a constant.
  bool IsInMember() const { return member_steps != 0 && HasSubscript(); }
  // Whether the compiler can see that it lies inside its variable.
  bool IsSurelyInside(const clang::ASTContext& ast) const;
  // What `pointer` must be a multiple of, for an access to the lvalue that this was made from.
  int64_t Alignment(const clang::ASTContext& ast, const clang::Expr& lvalue) const;

  const clang::VarDecl* variable = nullptr;
  const clang::Expr* pointer = nullptr;  // Or else. Its first step is a subscript.
  std::vector<Step> steps{};
  int64_t offset = 0;  // What the constant steps add up to.
  int64_t size = 0;
  bool is_components = false;  // Of a vector.

  // An array in a structure variable, which a subscript that is not a constant must stay inside. Through a pointer, a
  // last member may be longer than it is declared.
  size_t member_steps = 0;  // That lead to it. Zero if there is none.
  int64_t member_offset = 0;
  int64_t member_size = 0;
};

// Zero for a type that has none.
int64_t SizeOf(const clang::ASTContext& ast, clang::QualType type);

}  // namespace clsan::rewriter
