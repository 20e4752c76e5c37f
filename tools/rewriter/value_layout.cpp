#include "value_layout.h"

#include <clang/AST/Decl.h>
#include <algorithm>
#include "support/text.h"

namespace clsan::rewriter {

namespace {

constexpr size_t kMostScalars = 64;

void AddScalars(const clang::ASTContext& ast, clang::QualType type, const std::string& value, int64_t at,
                std::vector<Scalar>& scalars) {
  const int64_t size = SizeOf(ast, type);
  if (const auto* vector = type->getAs<clang::VectorType>()) {
    for (int64_t lane = 0; lane < vector->getNumElements(); ++lane) {
      AddScalars(ast, vector->getElementType(), Cat(value, ".s", std::string(1, "0123456789abcdef"[lane % 16])),
                 at + lane * SizeOf(ast, vector->getElementType()), scalars);
    }
  } else if (const clang::ConstantArrayType* array = ast.getAsConstantArrayType(type)) {
    const int64_t element = SizeOf(ast, array->getElementType());
    for (int64_t i = 0; i * element < size && scalars.size() <= kMostScalars; ++i)
      AddScalars(ast, array->getElementType(), Cat(value, "[", i, "]"), at + i * element, scalars);
  } else if (const clang::RecordDecl* record = type->getAsRecordDecl(); record && !record->isUnion()) {
    for (const clang::FieldDecl* field : record->fields()) {
      AddScalars(ast, field->getType(), field->getIdentifier() ? Cat(value, ".", field->getName().str()) : value,
                 at + ast.toCharUnitsFromBits(static_cast<int64_t>(ast.getFieldOffset(field))).getQuantity(), scalars);
    }
  } else if (type->isRealFloatingType()) {
    scalars.push_back({Cat("as_",
                           size == 2   ? "ushort"
                           : size == 4 ? "uint"
                                       : "ulong",
                           "(", value, ")"),
                       at, size, size});
  } else if (type->isIntegerType() || type->isPointerType()) {
    const char* same_size = type->isPointerType() ? "size_t"
                            : size == 1           ? "uchar"
                            : size == 2           ? "ushort"
                            : size == 4           ? "uint"
                                                  : "ulong";
    scalars.push_back({Cat("(", same_size, ")", value), at, size, 0});
  }
}

// Of the vector that the innermost selection is from.
llvm::SmallVector<uint32_t> LanesOf(const clang::ExtVectorElementExpr& components) {
  llvm::SmallVector<uint32_t> lanes;
  components.getEncodedElementAccess(lanes);
  const auto* inner = llvm::dyn_cast<clang::ExtVectorElementExpr>(components.getBase()->IgnoreParens());
  if (!inner) return lanes;
  const llvm::SmallVector<uint32_t> chosen = LanesOf(*inner);
  for (uint32_t& lane : lanes) lane = chosen[std::min<size_t>(lane, chosen.size() - 1)];
  return lanes;
}

}  // namespace

LaneShape LaneShape::Of(const clang::ASTContext& ast, clang::QualType type) {
  const auto* vector = type->getAs<clang::VectorType>();
  return vector ? LaneShape{vector->getNumElements(), SizeOf(ast, vector->getElementType())}
                : LaneShape{1, SizeOf(ast, type)};
}

std::vector<Run> RunsOfLanes(llvm::ArrayRef<uint32_t> lanes, int64_t lane_size) {
  std::vector<Run> runs;
  for (size_t i = 0; i < lanes.size(); ++i) {
    if (i == 0 || lanes[i] != lanes[i - 1] + 1)
      runs.push_back({lanes[i] * lane_size, 0, static_cast<int64_t>(i) * lane_size});
    runs.back().size += lane_size;
  }
  return runs;
}

std::vector<Run> RunsOf(const clang::ASTContext& ast, const clang::Expr& lvalue, const Place& place) {
  if (!place.is_components) return {{0, place.size, 0}};
  const auto* components = llvm::dyn_cast<clang::ExtVectorElementExpr>(lvalue.IgnoreParens());
  if (!components) return {};
  std::vector<Run> runs = RunsOfLanes(LanesOf(*components), LaneShape::Of(ast, lvalue.getType()).size);
  // The place starts at the lowest lane of the innermost selection.
  while (const auto* inner = llvm::dyn_cast<clang::ExtVectorElementExpr>(components->getBase()->IgnoreParens()))
    components = inner;
  const llvm::SmallVector<uint32_t> spanned = LanesOf(*components);
  for (Run& run : runs)
    run.at -= *std::min_element(spanned.begin(), spanned.end()) * LaneShape::Of(ast, lvalue.getType()).size;
  return runs;
}

std::optional<std::vector<Scalar>> ScalarsOf(const clang::ASTContext& ast, clang::QualType type,
                                             const std::string& value) {
  std::vector<Scalar> scalars;
  AddScalars(ast, type, value, 0, scalars);
  return scalars.size() <= kMostScalars ? std::optional(std::move(scalars)) : std::nullopt;
}

bool ContainsFloat(clang::QualType type) {
  const clang::Type* element = type->getBaseElementTypeUnsafe();
  const clang::RecordDecl* record = element->getAsRecordDecl();
  return element->hasFloatingRepresentation() ||
         (record && llvm::any_of(record->fields(),
                                 [](const clang::FieldDecl* field) { return ContainsFloat(field->getType()); }));
}

}  // namespace clsan::rewriter
