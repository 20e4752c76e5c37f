#include "rewrite.h"

#include <clang/AST/ASTConsumer.h>
#include <llvm/Support/xxhash.h>
#include "checks/kernels/fault_buffer_layout.h"
#include "clang_versions.h"
#include "embedded_sources.h"
#include "frontend.h"
#include "model/export.h"
#include "refusal.h"
#include "support/text.h"
#include "walk/access_walk.h"

namespace clsan::rewriter {

namespace {

class Parser : public clang::ASTFrontendAction {
 public:
  explicit Parser(std::function<void(const clang::ASTContext&)> use) : use_(std::move(use)) {}

 private:
  struct Consumer : clang::ASTConsumer {
    explicit Consumer(Parser& parser) : parser(parser) {}
    void HandleTranslationUnit(clang::ASTContext& ast) override { parser.use_(ast); }
    Parser& parser;
  };

  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance&, llvm::StringRef) override {
    return std::make_unique<Consumer>(*this);
  }

  std::function<void(const clang::ASTContext&)> use_;
};

std::string Prelude(const Survey& survey, const Rewritten& result, int detectors) {
  // Other units, and kernels that call this one, have memory that it cannot list.
  const bool stands_alone = !survey.is_unit && !survey.calls_kernels;
  std::string text = Cat("#define __CLSAN_LOOKS_UP ", result.looks_up, "\n#define __CLSAN_KNOWS_LOCAL ",
                         stands_alone && !survey.guesses_local_pointers, "\n#define __CLSAN_USES_SUB_GROUPS ",
                         survey.uses_sub_groups, "\n#define __CLSAN_KNOWS_GLOBAL ",
                         stands_alone && !survey.reaches_other_memory, "\n", embedded::kLayout, embedded::kPrelude);
  if (detectors != 0) text += embedded::kShadows;
  for (const Emitter* emitter : Emitters(detectors)) text += emitter->Prelude();
  if (detectors & __clsan_detects_races) text += embedded::kVotes;
  return text;
}

}  // namespace

Rewritten Rewrite(const RewriteRequest& request, const Preprocessed& input) {
  const auto digest = static_cast<uint32_t>(llvm::xxHash64(input.text));
  Rewritten result{
      .first_id = __clsan_first_variable + digest / 4, .is_unit = request.is_unit, .looks_up = request.is_unit};
  if (!request.is_for_any_driver) result.passages = input.passages;
  Diagnosis diagnosis;
  Parser parser([&](const clang::ASTContext& ast) {
    if (!diagnosis.error.empty()) return;
    // Clang is built without exceptions, so none may pass through it.
    try {
      const Survey survey(ast, request.is_unit);
      AccessWalk walk(ast, survey, input, request, result);
      const std::string text = walk.RewriteAll();
      ExportModel(ast, survey, walk.Functions(), result);
      result.source =
          Cat("#define __CLSAN_IS_CPU ", request.is_cpu, "\n#define __CLSAN_DETECTS ", request.detectors,
              "\n#define __CLSAN_COMPUTES_GLOBAL_IDS ", request.computes_global_ids, "\n#define __CLSAN_HAS_ATOMICS ",
              walk.HasAtomicsOrFences(), "\n", Prelude(survey, result, request.detectors), text);
      result.has_barriers = survey.has_barriers;
      result.calls_kernels = survey.calls_kernels;
      result.uses_sub_groups = survey.uses_sub_groups;
      result.has_state = survey.has_state;
    } catch (const Refusal& refusal) {
      result.refusal = refusal.what();
    }
  });
  std::vector<std::string> arguments = LanguageArguments(request);
  for (std::string& argument : LenientArguments()) arguments.push_back(std::move(argument));
  arguments.insert(arguments.end(), {"-fdeclare-opencl-builtins", "-include", Cat(kSourceFolder, "opencl-c-base.h")});
  RunClang(parser, arguments, {.source = input.text, .headers = {{"opencl-c-base.h", embedded::kLanguageHeader}}},
           diagnosis);
  if (!diagnosis.error.empty()) {
    const SourcePlace place = input.PlaceOf(diagnosis.error_offset);
    throw Refusal(Cat("the rewriter cannot parse ", place.file, ":", place.line, ": ", diagnosis.error));
  }
  if (!result.refusal.empty()) throw Refusal(result.refusal);
  return result;
}

}  // namespace clsan::rewriter
