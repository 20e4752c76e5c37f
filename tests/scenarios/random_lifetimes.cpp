// Random creations, retains, releases and queries, against a model that is too simple to be wrong.

#include <algorithm>
#include <random>
#include "clsan/clsan.h"
#include "scenarios/harness/app.h"

namespace clsan::test {
namespace {

class Model {
 public:
  explicit Model(const App& app) : app_(app) {}

  void Step(std::mt19937& random) {
    const size_t index = entries_.empty() ? 0 : entries_.size() - 1 - random() % std::min<size_t>(entries_.size(), 12);
    const auto action = entries_.empty() ? 0 : random() % 10;
    if (action == 0) return Add(app_.Buffer(64 + random() % 4).Leak(), -1);
    Entry& entry = entries_[index];
    if (entry.references == 0) return;
    if (action == 1 && entry.parent < 0)
      return Add(App::SubBuffer(entry.handle, 0, 16).Leak(), static_cast<int>(index));
    if (action == 2) {
      Check(clRetainMemObject(entry.handle));
      ++entry.references;
    } else if (action == 3) {
      // Asking for a parent adds no reference to it.
      Require(Ask<cl_mem>(clGetMemObjectInfo, entry.handle, CL_MEM_ASSOCIATED_MEMOBJECT) ==
              (entry.parent < 0 ? nullptr : entries_[static_cast<size_t>(entry.parent)].handle));
    } else if (action == 4 && entry.parent >= 0) {
      Require(Ask<cl_uint>(clGetMemObjectInfo, entry.handle, CL_MEM_REFERENCE_COUNT) == entry.references);
    } else if (action > 4) {
      Check(clReleaseMemObject(entry.handle));
      --entry.references;
    }
  }

  uint64_t CountOwned() const {
    return static_cast<uint64_t>(
        std::count_if(entries_.begin(), entries_.end(), [](const Entry& entry) { return entry.references > 0; }));
  }

  void ReleaseAll() {
    for (Entry& entry : entries_) {
      for (; entry.references > 0; --entry.references) Check(clReleaseMemObject(entry.handle));
    }
  }

 private:
  struct Entry {
    cl_mem handle;
    int parent;
    cl_uint references = 1;
  };

  void Add(cl_mem handle, int parent) { entries_.push_back({handle, parent}); }

  const App& app_;
  std::vector<Entry> entries_;
};

void RandomLifetimesAgreeWithAModel() {
  App app;
  for (unsigned seed = 1; seed <= 10; ++seed) {
    std::mt19937 random(seed);
    const clsan_checkpoint_t start = clsan_checkpoint();
    Model model(app);
    for (int step = 1; step <= 1000; ++step) {
      model.Step(random);
      if (step % 100 == 0) Require(clsan_leaks_since(start) == (clsan_is_active() ? model.CountOwned() : 0));
    }
    model.ReleaseAll();
    Require(clsan_leaks_since(start) == 0);
  }
}
SCENARIO(RandomLifetimesAgreeWithAModel).Options("stack_depth=1");

}  // namespace
}  // namespace clsan::test
