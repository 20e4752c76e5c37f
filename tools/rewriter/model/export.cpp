#include "model/export.h"

#include "model/lowering.h"

namespace clsan::rewriter {

namespace {

class Exporter {
 public:
  Exporter(const clang::ASTContext& ast, const Survey& survey, const WalkedFunctions& walked, proof::Model& model)
      : ast_(ast), survey_(survey), walked_(walked), model_(model) {}

  uint32_t AddLaunch(const clang::FunctionDecl& kernel) { return Add(Lowering(ast_, survey_, *this).OfLaunch(kernel)); }

  // Callees come first, so that a caller need not compute what they have no use for.
  const Signature* operator()(const clang::FunctionDecl& function) {
    const auto body = walked_.find(function.getDefinition());
    if (body == walked_.end()) return nullptr;
    const auto [known, is_new] = signatures_.try_emplace(body->first);
    if (is_new) {
      Signature signature;
      signature.number = Add(Lowering(ast_, survey_, *this).OfBody(*body->first, body->second, signature));
      known->second = std::move(signature);
    }
    return known->second ? &*known->second : nullptr;
  }

 private:
  uint32_t Add(proof::Function function) {
    model_.push_back(std::move(function));
    return static_cast<uint32_t>(model_.size() - 1);
  }

  const clang::ASTContext& ast_;
  const Survey& survey_;
  const WalkedFunctions& walked_;
  proof::Model& model_;
  std::map<const clang::FunctionDecl*, std::optional<Signature>> signatures_;
};

}  // namespace

void ExportModel(const clang::ASTContext& ast, const Survey& survey, const WalkedFunctions& walked, Rewritten& result) {
  Exporter exporter(ast, survey, walked, result.model);
  for (const clang::FunctionDecl* function : survey.functions) {
    if (IsKernel(*function) && function->doesThisDeclarationHaveABody())
      result.kernels[function->getNameAsString()].entry = exporter.AddLaunch(*function);
  }
}

}  // namespace clsan::rewriter
