#include "rewrite.h"

#include <clang/AST/ASTConsumer.h>
#include "checks/kernels/fault_buffer_layout.h"
#include "embedded_sources.h"
#include "frontend.h"
#include "instrumenter.h"
#include "refusal.h"
#include "support/text.h"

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

std::string Prelude(const Survey& survey, const Rewritten& result) {
  // Other units, and kernels that call this one, have memory that it cannot list.
  const bool stands_alone = !survey.is_unit && !survey.calls_kernels;
  return Cat("#define __CLSAN_LOOKS_UP ", result.looks_up, "\n#define __CLSAN_KNOWS_LOCAL ", stands_alone,
             "\n#define __CLSAN_USES_SUB_GROUPS ", survey.uses_sub_groups, "\n#define __CLSAN_KNOWS_GLOBAL ",
             stands_alone && !survey.reaches_other_memory, "\n", kFaultBufferLayout, kPrelude);
}

}  // namespace

Rewritten Rewrite(const RewriteRequest& request, const Preprocessed& input, uint32_t digest) {
  Rewritten result{.first_id = __clsan_first_variable + digest / 4, .looks_up = request.is_unit};
  Diagnosis diagnosis;
  Parser parser([&](const clang::ASTContext& ast) {
    if (!diagnosis.error.empty()) return;
    // Clang is built without exceptions, so none may pass through it.
    try {
      const Survey survey(ast, request.is_unit);
      const std::string text = Instrumenter(ast, survey, input, request.is_cpu, result).RewriteAll();
      result.source = Cat("#define __CLSAN_IS_CPU ", request.is_cpu, "\n", Prelude(survey, result), text);
      result.has_state = survey.has_state;
      result.uses_sub_groups = survey.uses_sub_groups;
    } catch (const Refusal& refusal) {
      result.refusal = refusal.what();
    }
  });
  std::vector<std::string> arguments = LanguageArguments(request);
  // Drivers with an older Clang accept these.
  arguments.insert(arguments.end(), {"-Wno-int-conversion", "-Wno-implicit-int", "-fdeclare-opencl-builtins",
                                     "-include", Cat(kSourceFolder, "opencl-c-base.h")});
  RunClang(parser, arguments, input.text, {{"opencl-c-base.h", kLanguageHeader}}, diagnosis);
  if (!diagnosis.error.empty()) {
    const SourcePlace place = input.PlaceOf(diagnosis.error_offset);
    throw Refusal(Cat("the rewriter cannot parse ", place.file, ":", place.line, ": ", diagnosis.error));
  }
  if (!result.refusal.empty()) throw Refusal(result.refusal);
  return result;
}

}  // namespace clsan::rewriter
