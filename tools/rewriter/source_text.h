#pragma once

#include <clang/AST/ASTContext.h>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace clsan::rewriter {

struct Span {
  size_t begin = 0;
  size_t end = 0;
};

struct Edit {
  Span span;
  std::string text;
};

// The preprocessed text under a syntax tree, and pieces of it with changes.
class SourceText {
 public:
  explicit SourceText(const clang::ASTContext& ast);

  // Throws Refusal for a part of one of the language's own macros.
  Span SpanOf(clang::SourceRange tokens) const;
  Span Whole() const { return {0, text_.size()}; }
  std::string_view Original(Span span) const { return text_.substr(span.begin, span.end - span.begin); }

  // A change that holds wherever its place is spliced. It may hold no other.
  void Always(Edit edit);
  // The edits must lie inside the span, and not inside each other.
  std::string Splice(Span span, std::vector<Edit> edits) const;

 private:
  void Copy(Span span, std::string& to) const;

  const clang::ASTContext& ast_;
  std::string_view text_;
  std::map<size_t, Edit> standing_;
};

}  // namespace clsan::rewriter
