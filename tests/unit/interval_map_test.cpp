#include "support/interval_map.h"

#include <gtest/gtest.h>

#include <array>
#include <random>
#include <set>

namespace clsan::test {
namespace {

struct Item {
  Extent range;
  IntervalMap<Item>::Entry entry;
};

TEST(IntervalMap, FindsWhatAScanFinds) {
  for (uint32_t seed = 0; seed < 20; ++seed) {
    std::mt19937 random(seed);
    const auto any_range = [&] {
      const size_t begin = random() % (1 + 50 * seed);
      return Extent{begin, begin + random() % (random() % 8 == 0 ? 500 : 8)};
    };
    std::array<Item, 100> items;
    IntervalMap<Item> map;
    for (int step = 0; step < 1000; ++step) {
      Item& item = items[random() % items.size()];
      const bool was_listed = item.entry.Listed();
      ASSERT_EQ(map.Erase(item.entry), was_listed);
      if (random() % 3 != 0) map.Insert(item.entry, item.range = any_range(), item);

      const Extent asked = any_range();
      std::multiset<const Item*> expected;
      for (const Item& one : items) {
        if (one.entry.Listed() && one.range.Overlaps(asked)) expected.insert(&one);
      }
      std::multiset<const Item*> found;
      map.ForEach(asked, [&](const Item& one) { found.insert(&one); });
      ASSERT_EQ(found, expected) << "seed " << seed << ", step " << step;
      ASSERT_EQ(map.Find(asked) == nullptr, expected.empty());
    }
  }
}

}  // namespace
}  // namespace clsan::test
