// clsan/clsan.h. The correct twins also run without clsan, where it must do nothing.

#include "clsan/clsan.h"
#include "scenarios/harness/app.h"

namespace clsan::test {
namespace {

void NamedAndIgnoredObjects(bool buggy) {
  App app;
  clsan_ignore(app.Buffer(100).Leak());
  Owned buffer = app.Buffer(200);
  clsan_set_name(buffer, "weights");
  if (buggy) buffer.Leak();
}
SCENARIO(NamedAndIgnoredObjects).Finds("leak", "1 buffer (\"weights\"");

void LeaksSinceACheckpoint() {
  App app;
  const clsan_checkpoint_t before = clsan_checkpoint();
  Owned first = app.Buffer(100);
  Owned second = app.Buffer(100);
  Require(clsan_leaks_since(before) == (clsan_is_active() ? 2 : 0));
  first.Reset();
  second.Reset();
  Require(clsan_leaks_since(before) == 0);
}
SCENARIO(LeaksSinceACheckpoint).Prints("100 bytes never released");

void GuardsCheckedOnRequest(bool buggy) {
  App app;
  Owned buffer = app.Buffer(100);
  app.Zero(buffer, 0, buggy ? 101 : 100);
  Require(clsan_check_guards() == (buggy ? 1 : 0));
  Require(clsan_check_guards() == 0);
}
SCENARIO(GuardsCheckedOnRequest).Finds("out-of-bounds-write", "1 byte past the end");

}  // namespace
}  // namespace clsan::test
