#include "core/ledger/object.h"

#include "support/text.h"

namespace clsan {
namespace {

constexpr size_t kMostHistorySites = 32;

struct HandleInfo {
  const char* name;
  cl_int error;
};

constexpr HandleInfo kHandles[] = {
#define X(enumerator, type, error) {#type, error},
    CLSAN_HANDLE_TYPES(X)
#undef X
        {"pointer", CL_INVALID_VALUE},
};

constexpr const char* kNouns[] = {
#define X(enumerator, noun, ...) noun,
    CLSAN_OBJECT_TYPES(X)
#undef X
};

}  // namespace

const char* CName(HandleType type) { return kHandles[static_cast<size_t>(type)].name; }
cl_int InvalidHandleError(HandleType type) { return kHandles[static_cast<size_t>(type)].error; }
const char* Noun(ObjectType type) { return kNouns[static_cast<size_t>(type)]; }

void History::Add(StackId site, bool retain) {
  for (Entry& entry : entries_) {
    if (entry.site == site && entry.retain == retain) {
      ++entry.count;
      return;
    }
  }
  if (entries_.size() >= kMostHistorySites && site != kNoStack) return Add(kNoStack, retain);
  entries_.push_back({site, retain, 1});
}

void History::AppendTo(std::vector<Site>& sites) const {
  for (const Entry& entry : entries_) sites.push_back({entry.retain ? kRetained : kReleased, entry.site, entry.count});
}

Borrow::~Borrow() {
  for (auto& release : withheld_releases) AfterUnlock(std::move(release));
}

std::shared_ptr<Borrow> BorrowObject(Lock& /*lock*/, Object& object) {
  std::shared_ptr<Borrow> borrow = object.ownership->borrow.lock();
  if (!borrow) object.ownership.Edit().borrow = borrow = std::make_shared<Borrow>();
  return borrow;
}

Finding FindingAbout(Kind kind, const Object& object) {
  Finding finding{.kind = kind, .object = Noun(object.type), .size = object.size};
  if (object.ownership->label) finding.names = {Quoted(*object.ownership->label)};
  object.Describe(finding);
  return finding;
}

std::vector<Site> FullHistory(const Object& object) {
  History history = object.ownership->history;
  if (!object.Owned()) history.Add(object.last_released, /*retain=*/false);
  std::vector<Site> sites;
  history.AppendTo(sites);
  return sites;
}

std::string Mention(const Object& object) {
  const Finding facts = FindingAbout(Kind::kLeak, object);
  if (object.type == ObjectType::kKernel) return Cat("kernel ", Quoted(facts.kernels[0]));
  const std::string noun = SizedNoun(facts.object, facts.size);
  if (object.ownership->label) return Cat("the ", noun, " ", Quoted(*object.ownership->label));
  return Cat(std::string_view("aeiS8").find(noun[0]) != std::string_view::npos ? "an " : "a ", noun);
}

}  // namespace clsan
