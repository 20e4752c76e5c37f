#include "source_text.h"

#include <clang/Basic/CharInfo.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>
#include <algorithm>
#include "refusal.h"

namespace clsan::rewriter {

namespace {

struct Unmatched {
  int closing = 0;
  int opening = 0;
};

Unmatched CountParentheses(std::string_view text) {
  Unmatched unmatched;
  char quote = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (quote) {
      if (c == '\\') ++i;
      if (c == quote) quote = 0;
    } else if (c == '"' || c == '\'') {
      quote = c;
    } else if (c == '(') {
      ++unmatched.opening;
    } else if (c == ')') {
      unmatched.opening > 0 ? --unmatched.opening : ++unmatched.closing;
    }
  }
  return unmatched;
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
  if (tokens.getBegin() == tokens.getEnd()) return span;
  // Clang ends a vector literal such as (int4)(1) before its last parenthesis, and starts to_global(p) at p.
  Unmatched unmatched = CountParentheses(Original(span));
  for (; unmatched.opening > 0; --unmatched.opening) span.end = text_.find(')', span.end) + 1;
  for (; unmatched.closing > 0; --unmatched.closing) {
    span.begin = text_.find_last_not_of(" \n", text_.rfind('(', span.begin - 1) - 1);
    while (clang::isAsciiIdentifierContinue(text_[span.begin - 1])) --span.begin;
  }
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
