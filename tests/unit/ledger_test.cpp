// Random operations on the ledger, against a model that works everything out afresh each time.

#include "core/ledger/ledger.h"
#include <gtest/gtest.h>
#include <random>
#include <set>
#include "core/check.h"
#include "core/ledger/leaks.h"
#include "core/ledger/records.h"

namespace clsan::test {
namespace {

std::multiset<const Object*> deaths;

struct DeathCounter : Check {
  DeathCounter() { SetChecks({&self, 1}); }
  ~DeathCounter() override { SetChecks({}); }
  void Died(Lock& /*lock*/, Object& object) override { deaths.insert(&object); }

  Check* self = this;
};

struct Modelled {
  Ref<Object> object;
  std::vector<size_t> keeps;  // Always earlier ones.
  uint32_t references = 1;
};

std::vector<bool> Alive(const std::vector<Modelled>& model) {
  std::vector<bool> alive(model.size());
  for (size_t i = model.size(); i-- > 0;) {
    alive[i] = alive[i] || model[i].references > 0;
    for (const size_t kept : model[i].keeps) alive[kept] = alive[kept] || alive[i];
  }
  return alive;
}

void Create(Lock& lock, std::vector<Modelled>& model, std::mt19937& random) {
  const std::vector<bool> alive = Alive(model);
  Modelled added{MakeRef<Memory>(ObjectType::kBuffer), {}};
  Object& object = *added.object;
  object.handle = &object;
  object.size = 1 + random() % 1000;
  for (int i = 0; i < 2 && !model.empty(); ++i) {
    const size_t kept = random() % model.size();
    if (!alive[kept]) continue;
    added.keeps.push_back(kept);
    (object.owner ? object.ownership.Edit().also_keeps.emplace_back() : object.owner) = model[kept].object;
  }
  ledger::Track(lock, added.object);
  model.push_back(std::move(added));
}

void ExpectAgreement(Lock& lock, const std::vector<Modelled>& model) {
  const std::vector<bool> alive = Alive(model);
  std::vector<Ref<Object>> owned;
  uint64_t held_bytes = 0;
  for (size_t i = 0; i < model.size(); ++i) {
    const Ref<Object>& object = model[i].object;
    ASSERT_EQ(ledger::Find(lock, object->handle), object);
    ASSERT_EQ(object->references, model[i].references);
    ASSERT_EQ(object->Dead(), !alive[i]);
    ASSERT_EQ(deaths.count(object.get()), alive[i] ? 0U : 1U);
    if (model[i].references > 0) owned.push_back(object);
    if (alive[i]) held_bytes += object->size;
  }
  ASSERT_EQ(ledger::OwnedObjects(lock), owned);
  for (const Finding& leak : DescribeLeaks(lock, owned)) held_bytes -= leak.bytes;
  ASSERT_EQ(held_bytes, 0U);
}

TEST(Ledger, AgreesWithAModel) {
  const DeathCounter counter;
  for (unsigned seed = 1; seed <= 30; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    std::vector<Modelled> model;
    Lock lock;
    ledger::DisownAll(lock);
    deaths.clear();
    for (int step = 0; step < 300; ++step) {
      const auto action = model.empty() ? 0 : random() % 8;
      const size_t index = model.empty() ? 0 : random() % model.size();
      if (action == 0) {
        Create(lock, model, random);
      } else if (action == 1 && Alive(model)[index]) {  // Also from zero, as after a query for a parent.
        ledger::Retain(lock, *model[index].object, kNoStack);
        ++model[index].references;
      } else if (action > 1 && model[index].references > 0) {
        ledger::Release(lock, *model[index].object, kNoStack);
        --model[index].references;
      }
      ASSERT_NO_FATAL_FAILURE(ExpectAgreement(lock, model));
    }
  }
}

}  // namespace
}  // namespace clsan::test
