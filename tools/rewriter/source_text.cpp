#include "source_text.h"

#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>
#include <algorithm>
#include "refusal.h"

namespace clsan::rewriter {

namespace {

int OpenParentheses(std::string_view text) {
  int open = 0;
  char quote = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (quote) {
      if (c == '\\') ++i;
      if (c == quote) quote = 0;
    } else if (c == '"' || c == '\'') {
      quote = c;
    } else {
      open += c == '(' ? 1 : c == ')' ? -1 : 0;
    }
  }
  return open;
}

}  // namespace

SourceText::SourceText(const clang::ASTContext& ast)
    : ast_(ast), text_(ast.getSourceManager().getBufferData(ast.getSourceManager().getMainFileID())) {}

Span SourceText::SpanOf(clang::SourceRange tokens) const {
  const clang::SourceManager& sources = ast_.getSourceManager();
  const clang::CharSourceRange range =
      clang::Lexer::makeFileCharRange(clang::CharSourceRange::getTokenRange(tokens), sources, ast_.getLangOpts());
  if (range.isInvalid() || !sources.isWrittenInMainFile(range.getBegin()))
    throw Refusal("an access lies inside one of the language's own macros");
  Span span{sources.getFileOffset(range.getBegin()), sources.getFileOffset(range.getEnd())};
  // Clang ends a vector literal such as (int4)(1) before its last parenthesis.
  for (int open = tokens.getBegin() == tokens.getEnd() ? 0 : OpenParentheses(Original(span)); open > 0; --open)
    span.end = text_.find(')', span.end) + 1;
  return span;
}

void SourceText::Always(Edit edit) {
  const size_t place = edit.span.begin;
  standing_[place] = std::move(edit);
}

void SourceText::Copy(Span span, std::string& to) const {
  for (auto edit = standing_.lower_bound(span.begin); edit != standing_.end() && edit->first < span.end; ++edit) {
    to += Original({span.begin, edit->first});
    to += edit->second.text;
    span.begin = edit->second.span.end;
  }
  to += Original(span);
}

std::string SourceText::Splice(Span span, std::vector<Edit> edits) const {
  std::stable_sort(edits.begin(), edits.end(),
                   [](const Edit& a, const Edit& b) { return a.span.begin < b.span.begin; });
  std::string result;
  for (const Edit& edit : edits) {
    if (edit.span.begin < span.begin || edit.span.end > span.end)
      throw Refusal("the rewriter's changes to the source overlap");
    Copy({span.begin, edit.span.begin}, result);
    result += edit.text;
    span.begin = edit.span.end;
  }
  Copy(span, result);
  return result;
}

}  // namespace clsan::rewriter
