// Hoisting. A counted loop is written twice. One test ahead of it covers all of its turns, and picks the copy without
// those checks; if it fails, the other copy finds the very access that is wrong.

#include "support/text.h"
#include "types.h"
#include "walk/access_walk.h"

namespace clsan::rewriter {

bool AccessWalk::CollectCountedLoop(const clang::ForStmt& loop, std::vector<Edit>& edits) {
  const std::optional<CountedLoop> counted = hoisting_ ? std::nullopt : CountedLoop::Of(ast_, survey_, loop);
  if (!counted) return false;
  const Span span = WholeSpanOf(loop);
  // A hint must be followed by its loop.
  if (span.begin != source_.SpanOf(loop.getSourceRange()).begin) return false;

  const std::string start = loop.getInit() ? Text(*loop.getInit()) : "";
  Hoisting hoisting{*counted, NewName()};
  hoisting_ = &hoisting;
  std::string body = Text(*loop.getBody());
  hoisting_ = nullptr;
  if (span.end != source_.SpanOf(loop.getSourceRange()).end) body += ';';
  const std::string turns = Cat("for (; ", RewriteCondition(loop), "; ", Text(*loop.getInc()), ") ", body);
  const auto copy = [&](int is_hoisted) {
    return Cat("{ enum { ", hoisting.name, " = ", is_hoisted, " }; ", turns, " }");
  };
  const std::string choice =
      hoisting.tests.empty()
          ? turns
          : Cat("if (!__CLSAN_VERIFIES && (", Join(hoisting.switches, " | "),
                ") && ({ long __clsan_first = ", counted->counter->getNameAsString(), ", __clsan_last = (ulong)(",
                Text(*counted->end), ") - ", counted->includes_end ? 0 : 1,
                "; __clsan_counts_plainly(__clsan_first, __clsan_last, ", counted->step ? Text(*counted->step) : "1",
                ") && ", Join(hoisting.tests, " && "), "; })) ", copy(1), " else ", copy(0));
  edits.push_back({span, Cat("{ ", start, "; ", choice, " }")});
  return true;
}

std::string AccessWalk::HoistCheck(const Place& place, const Site& site, MemoryAccess access) {
  const clang::Expr* moving = hoisting_ ? hoisting_->loop.MovingIndex(place) : nullptr;
  if (!moving) return "";
  const clang::VarDecl& counter = *hoisting_->loop.counter;
  const auto index_at = [&](const char* turn) {
    return Cat("({ ", Declare(ast_, counter.getType(), counter.getNameAsString()), " = ", turn, "; (long)(",
               Text(*moving), "); })");
  };
  const auto offset_with = [&](const char* index) {
    return OffsetOf(place, [&](const clang::Expr& one) { return &one == moving ? index : Cat("(", Text(one), ")"); });
  };
  access.offset = offset_with("__clsan_from");
  if (place.pointer) {
    access.region = Origin(*place.pointer);
    access.base = Cat("(size_t)(", Text(*place.pointer), ")");
  }
  const std::string last = offset_with("__clsan_to");
  hoisting_->switches.push_back(SwitchOf(site));
  hoisting_->tests.push_back(
      Cat("(!", SwitchOf(site), " || ({ long __clsan_from = ", index_at("__clsan_first"),
          ", __clsan_to = ", index_at("__clsan_last"), "; __clsan_is_line(__clsan_from, ",
          index_at("__clsan_first + 1"), ", __clsan_to, __clsan_last - __clsan_first) && ",
          AskEmitters(site, [&](const Emitter& emitter) { return emitter.AllowsRun(access, last); }), "; }))"));
  return Cat(hoisting_->name, " || ");
}

}  // namespace clsan::rewriter
