#include "preprocess.h"

#include <clang/Frontend/CompilerInstance.h>
#include <clang/Lex/MacroArgs.h>
#include <clang/Lex/Preprocessor.h>
#include <llvm/Support/Regex.h>
#include <algorithm>
#include <filesystem>
#include "clang_versions.h"
#include "frontend.h"
#include "refusal.h"
#include "support/text.h"

namespace clsan::rewriter {

namespace {

using clang::SourceLocation;
using clang::Token;

// Whether an expansion can stand in the source without the driver's headers.
bool IsNumeric(std::string_view body) {
  bool in_number = false;
  for (const unsigned char c : body) {
    const bool letter = std::isalpha(c) || c == '_';
    if (letter && !in_number) return false;
    in_number = std::isdigit(c) || (in_number && (letter || c == '.'));
  }
  return true;
}

// Samplers are told apart by their names.
bool IsExpanded(std::string_view name, std::string_view body) { return IsNumeric(body) && !name.starts_with("CLK_"); }

std::string Predefines(const RewriteRequest& request) {
  std::string text = request.definitions;
  for (const auto& [name, body] : request.driver_macros) {
    if (!request.overridden_macros.contains(name))
      text += Cat("#undef ", name, "\n#define ", name, " ", IsExpanded(name, body) ? body : name, "\n");
  }
  return text;
}

// What the preprocessor has met.
struct Encounters {
  std::set<std::string> undefined;  // In conditions.
  std::set<std::string> mentioned;  // Defined by an option, or given to a macro.
  std::map<std::string, std::string> files;
};

class Watcher : public IncludeWatcher {
 public:
  Watcher(const clang::SourceManager& sources, const RewriteRequest& request, Encounters& met, std::string& error)
      : sources_(sources), request_(request), met_(met), error_(error) {}

  void Defined(const Token& name, const clang::MacroDefinition& macro, clang::SourceRange) override {
    Note(name, macro);
  }
  void Ifdef(SourceLocation, const Token& name, const clang::MacroDefinition& macro) override { Note(name, macro); }
  void Ifndef(SourceLocation, const Token& name, const clang::MacroDefinition& macro) override { Note(name, macro); }

  void MacroExpands(const Token& name, const clang::MacroDefinition& macro, clang::SourceRange,
                    const clang::MacroArgs* arguments) override {
    const llvm::StringRef word = name.getIdentifierInfo()->getName();
    if (word == "__has_builtin" || word == "__has_feature" || word == "__has_extension")
      error_ = Cat("only the driver's compiler can answer ", word.str());
    if (macro.getMacroInfo() && sources_.isWrittenInBuiltinFile(macro.getMacroInfo()->getDefinitionLoc()))
      met_.mentioned.emplace(word);
    for (unsigned i = 0; arguments && i < arguments->getNumMacroArguments(); ++i) {
      for (const Token* token = arguments->getUnexpArgument(i); token->isNot(clang::tok::eof); ++token) {
        if (token->is(clang::tok::identifier)) met_.mentioned.emplace(token->getIdentifierInfo()->getName());
      }
    }
  }

  void Included(SourceLocation hash, std::string_view name, std::string_view path) override {
    if (path.starts_with(kSourceFolder)) return;
    const std::string* found = Read(path);
    // Some drivers search the working folder before those of -I, and some after.
    const std::string* rival = Read(name);
    if (found && rival && *found != *rival && sources_.isInMainFile(hash))
      error_ = Cat("the header ", Quoted(name), " is both in the working folder and in one of -I");
  }

 private:
  // Null if there is no such file.
  const std::string* Read(std::string_view name) {
    const std::filesystem::path path = std::filesystem::path(request_.working_folder) / name;
    const auto file = sources_.getFileManager().getBufferForFile(path.string());
    return file ? &met_.files.try_emplace(path.lexically_normal(), (*file)->getBuffer()).first->second : nullptr;
  }

  void Note(const Token& name, const clang::MacroDefinition& macro) {
    if (!macro) met_.undefined.emplace(name.getIdentifierInfo()->getName());
  }

  const clang::SourceManager& sources_;
  const RewriteRequest& request_;
  Encounters& met_;
  std::string& error_;
};

class PragmaPrinter : public clang::PragmaHandler {
 public:
  PragmaPrinter(const char* prefix, std::string& text) : prefix_(prefix), text_(text) {}

  void HandlePragma(clang::Preprocessor& preprocessor, clang::PragmaIntroducer, Token& token) override {
    const std::string first = token.is(clang::tok::eod) ? "" : preprocessor.getSpelling(token);
    const bool is_loop_hint = first.find("unroll") != std::string::npos || first == "loop";
    text_ += Cat(is_loop_hint ? kStartOfLoopHint : "", "\n#pragma", prefix_);
    // A hint may need a macro that will be gone.
    for (; token.isNot(clang::tok::eod);
         is_loop_hint ? preprocessor.Lex(token) : preprocessor.LexUnexpandedToken(token))
      text_ += Cat(" ", preprocessor.getSpelling(token));
    if (is_loop_hint) text_ += kEndOfLoopHint;
    text_ += '\n';
  }

 private:
  const char* prefix_;
  std::string& text_;
};

class Printer : public clang::PreprocessorFrontendAction {
 public:
  Printer(const RewriteRequest& request, Preprocessed& result, Diagnosis& diagnosis)
      : request_(request), result_(result), diagnosis_(diagnosis) {}

  Encounters met;

 private:
  void ExecuteAction() override {
    clang::Preprocessor& preprocessor = getCompilerInstance().getPreprocessor();
    const clang::SourceManager& sources = preprocessor.getSourceManager();
    preprocessor.setPredefines(Predefines(request_));
    preprocessor.addPPCallbacks(std::make_unique<Watcher>(sources, request_, met, diagnosis_.error));
    preprocessor.AddPragmaHandler(new PragmaPrinter("", result_.text));
    preprocessor.AddPragmaHandler("clang", new PragmaPrinter(" clang", result_.text));
    preprocessor.AddPragmaHandler("GCC", new PragmaPrinter(" GCC", result_.text));
    preprocessor.EnterMainSourceFile();

    SourceLocation previous_end;
    Token token;
    for (preprocessor.Lex(token); token.isNot(clang::tok::eof); preprocessor.Lex(token)) {
      if (token.isAnnotation()) continue;
      const SourceLocation spelled = sources.getSpellingLoc(token.getLocation());
      const SourceLocation written = sources.getFileLoc(token.getLocation());
      const bool new_line = EnterLine(sources, written);
      if (spelled != previous_end) result_.text += new_line ? '\n' : ' ';
      previous_end = spelled.getLocWithOffset(static_cast<int>(token.getLength()));
      result_.marks.push_back({result_.text.size(), static_cast<uint32_t>(result_.lines.size() - 1),
                               sources.getSpellingColumnNumber(written)});
      result_.text += preprocessor.getSpelling(token);
    }
    result_.text += '\n';
  }

  // Returns whether it is another than that of the last token.
  bool EnterLine(const clang::SourceManager& sources, SourceLocation location) {
    const auto [file, offset] = sources.getDecomposedLoc(location);
    const std::string_view rest =
        sources.getBufferData(file).substr(offset + 1 - sources.getColumnNumber(file, offset));
    if (std::exchange(line_start_, rest.data()) == rest.data()) return false;
    const clang::PresumedLoc presumed = sources.getPresumedLoc(location);
    std::string_view name = presumed.getFilename();
    std::string path(name);
    std::error_code ignored;
    if (name.starts_with(kSourceFolder)) {
      path = name.substr(kSourceFolder.size());
    } else if (name == sources.getFilename(location).str()) {
      path = std::filesystem::absolute(path, ignored).lexically_normal();
    }
    result_.lines.push_back(
        {std::move(path), presumed.getLine(), 0, std::string(rest.substr(0, rest.find_first_of("\r\n")))});
    ExtendPassage(result_.lines.back(), file, sources.getLineNumber(file, offset));
    return true;
  }

  // An #include or a #line starts another.
  void ExtendPassage(const SourcePlace& line, clang::FileID file, uint32_t physical_line) {
    const auto numbering = std::tuple(file, line.file, line.line - physical_line);
    const bool goes_on = std::exchange(numbering_, numbering) == numbering;
    const char* const end = line_start_ + line.text.size();
    if (!goes_on) {
      result_.passages.push_back({line.file, line.line, line.text});
      passage_end_ = end;
    } else if (passage_end_ < end) {  // A macro may use its arguments in any order.
      result_.passages.back().text.append(std::exchange(passage_end_, end), end);
    }
  }

  const RewriteRequest& request_;
  Preprocessed& result_;
  Diagnosis& diagnosis_;
  const char* line_start_ = nullptr;
  const char* passage_end_ = nullptr;
  std::tuple<clang::FileID, std::string, uint32_t> numbering_;
};

}  // namespace

SourcePlace Preprocessed::PlaceOf(size_t offset) const {
  constexpr size_t kLongestText = 200;  // Some programs keep a whole kernel on one line.
  auto mark = std::partition_point(marks.begin(), marks.end(), [&](const Mark& one) { return one.offset <= offset; });
  if (mark-- == marks.begin()) return {};
  const SourcePlace& line = lines[mark->line];
  const size_t first =
      line.text.size() <= kLongestText ? 0 : mark->column - std::min<size_t>(mark->column, kLongestText / 2);
  const std::string_view shown = std::string_view(line.text).substr(std::min(first, line.text.size()), kLongestText);
  return {line.file, line.line, mark->column,
          Cat(first > 0 ? "..." : "", Trim(WithoutByteOrderMark(shown)),
              first + shown.size() < line.text.size() ? "..." : "")};
}

Preprocessed Preprocess(const RewriteRequest& request) {
  std::vector<std::string> arguments = LanguageArguments(request);
  arguments.insert(arguments.end(), {"-Wundef", Cat("-I", kSourceFolder)});
  const std::filesystem::path working_folder = request.working_folder;
  for (const std::string& folder : request.include_folders)
    arguments.insert(arguments.end(), {"-I", working_folder / folder});
  arguments.insert(arguments.end(), {"-I", working_folder / "."});

  Preprocessed result;
  Diagnosis diagnosis;
  Printer printer(request, result, diagnosis);
  RunClang(printer, arguments, request, diagnosis);
  result.files = std::move(printer.met.files);

  std::set<std::string> consulted = printer.met.undefined;
  consulted.insert(diagnosis.undefined_in_if.begin(), diagnosis.undefined_in_if.end());
  for (const std::string& name : LanguageMacros()) {
    if (!request.is_for_any_driver) consulted.insert(name);
  }
  // If the driver has one of these, its value may override -D, and shows when it is quoted or pasted.
  static const llvm::Regex like_the_languages(
      "^(__[A-Z_]*__|(M|FLT|DBL|HALF|CL|CLK|FP|S?CHAR|UCHAR|U?SHRT|U?INT|U?LONG)_[A-Z0-9_]*|MAXFLOAT|HUGE_VALF?|"
      "INFINITY|NAN|NULL)$");
  for (const std::string& name : printer.met.mentioned) {
    if (like_the_languages.match(name)) consulted.insert(name);
  }
  std::copy_if(consulted.begin(), consulted.end(), std::back_inserter(result.questions), [&](const std::string& name) {
    return !request.driver_macros.contains(name) && !request.not_driver_macros.contains(name);
  });
  if (!result.questions.empty()) return result;

  if (!diagnosis.error.empty()) throw Refusal(Cat("the rewriter cannot preprocess the source: ", diagnosis.error));
  for (const std::string& name : diagnosis.undefined_in_if) {
    const auto macro = request.driver_macros.find(name);
    if (macro != request.driver_macros.end() && !IsExpanded(name, macro->second))
      throw Refusal(Cat("an #if needs the value of the driver's macro ", name));
  }
  return result;
}

}  // namespace clsan::rewriter
