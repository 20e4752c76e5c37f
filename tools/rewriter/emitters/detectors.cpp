#include <algorithm>
#include "checks/kernels/fault_buffer_layout.h"
#include "embedded_sources.h"
#include "emitters/emitter.h"
#include "support/text.h"

namespace clsan::rewriter {

namespace {

std::string IfOn(const WatchedAccess& watched, int check, const std::string& statements) {
  return watched.checks.empty() ? "" : Cat("if (", watched.checks, " & ", check, ") { ", statements, "} ");
}

class RaceEmitter : public Emitter {
  int Bit() const override { return __clsan_checks_races; }
  const char* Prelude() const override { return embedded::kRaces; }

  std::string Loaded(const WatchedAccess& load) const override {
    return load.deed == Deed::kUpdate ? "" : WatchRuns(load, load.deed == Deed::kAtomic ? "atomic" : "load");
  }

  std::string Storing(const WatchedAccess& store) const override {
    if (store.deed != Deed::kStore) return WatchRuns(store, store.deed == Deed::kAtomic ? "atomic" : "update");
    const auto kind = [](const std::vector<Scalar>& scalars) {
      std::string hash = "0";
      for (const Scalar& scalar : scalars) hash = Cat("__clsan_hash(", hash, ", ", scalar.bits, ")");
      return Cat("store | (", hash, " >> __clsan_cell_extra_bit << __clsan_cell_extra_bit)");
    };
    if (store.is_structure || store.scalars.size() < 2 || store.granule > store.scalars[0].size)
      return WatchRuns(store, kind(store.scalars));
    // Stores of vectors that overlap agree lane by lane.
    std::string statements;
    for (const Scalar& lane : store.scalars) statements += Watch(store.Part(lane.at, lane.size), kind({lane}));
    return IfOn(store, Bit(), statements);
  }

  std::string Copying(const WatchedCopy& copy) const override {
    const auto watch = [&](const WatchedAccess& end, const std::string& stride) {
      return IfOn(end, Bit(), Cat("__clsan_watch_copy(", Operands(end.access), ", ", copy.count, ", ", stride, "); "));
    };
    return watch(copy.from, copy.from_stride) + watch(copy.to, copy.to_stride);
  }

  static std::string Watch(const MemoryAccess& access, const std::string& kind) {
    return Cat("__clsan_watch(", Operands(access), ", __clsan_by_one | __clsan_cell_", kind, "); ");
  }

  std::string WatchRuns(const WatchedAccess& watched, const std::string& kind) const {
    std::string statements;
    for (const Run& run : watched.runs) statements += Watch(watched.Part(run.at, run.size), kind);
    return IfOn(watched, Bit(), statements);
  }
};

class DefinednessEmitter : public Emitter {
  int Bit() const override { return __clsan_checks_definedness; }
  const char* Prelude() const override { return embedded::kDefinedness; }

  std::string Loaded(const WatchedAccess& load) const override {
    if (load.taint.empty()) return "";
    std::string statements;
    for (const Run& run : load.runs) {
      statements += Cat(load.taint, " = __clsan_either(", load.taint, ", __clsan_part(__clsan_load_taint(",
                        Operands(load.Part(run.at, run.size)), "), 0, ", run.size, ", ", run.in_value, ")); ");
    }
    return IfOn(load, Bit(), statements);
  }

  std::string Storing(const WatchedAccess& store) const override {
    if (store.checks.empty()) return "";
    std::string statements;
    for (const Run& run : store.runs) {
      statements +=
          Cat("__clsan_store_taint(", Operands(store.Part(run.at, run.size)), ", ",
              store.taint.empty() ? "__CLSAN_CLEAN"
                                  : Cat("__clsan_part(__clsan_stored, ", run.in_value, ", ", run.size, ", 0)"),
              "); ");
    }
    if (store.taint.empty()) return IfOn(store, Bit(), statements);
    return Cat("{ __clsan_taint __clsan_stored = __clsan_publish(", Operands(store.access), ", ", store.taint, ", ",
               MeaningfulBytes(store), "UL, ", !store.is_structure && store.scalars.size() > 1, ", ",
               store.is_structure, "); ", IfOn(store, Bit(), statements), "} ");
  }

  std::string Copying(const WatchedCopy& copy) const override {
    const auto end = [](const MemoryAccess& access, const std::string& stride) {
      return Cat(access.region, ", ", access.base, ", ", int{access.space}, ", ", stride, ", ");
    };
    return IfOn(copy.to, Bit(),
                Cat("__clsan_copy_taints(__clsan, ", copy.to.access.site, ", ", end(copy.to.access, copy.to_stride),
                    end(copy.from.access, copy.from_stride), copy.to.access.size, ", ", copy.count, "); "));
  }

  // In the value. Only a structure has them anywhere but at its start.
  static uint64_t MeaningfulBytes(const WatchedAccess& store) {
    const auto low = [](int64_t count) {
      return count >= __clsan_widest_taint ? UINT64_MAX : (uint64_t{1} << count) - 1;
    };
    if (store.scalars.empty()) return low(store.access.size);
    if (!store.is_structure) return low(std::ssize(store.scalars) * store.scalars[0].size);
    uint64_t bytes = 0;
    for (const Scalar& scalar : store.scalars) bytes |= low(scalar.size) << scalar.at;
    return bytes;
  }
};

class NanEmitter : public Emitter {
  int Bit() const override { return 0; }
  const char* Prelude() const override { return embedded::kNan; }

  std::string Loaded(const WatchedAccess& load) const override {
    const std::string test = load.has_more_scalars ? "true" : HasNan(load.scalars);
    return load.may_give_nan && !test.empty() ? Cat("__clsan->__was_given_nan |= ", test, "; ") : "";
  }

  std::string Storing(const WatchedAccess& store) const override {
    const std::string test = HasNan(store.scalars);
    if (store.checks.empty()) return "";
    std::string statements = store.access.space == kGlobalSpace ? "" : "__clsan_share(__clsan); ";
    if (test.empty() || store.access.space == kLocalSpace) return statements;
    std::string first = "0";
    for (auto scalar = store.scalars.rbegin(); scalar != store.scalars.rend(); ++scalar) {
      if (scalar->float_size != 0)
        first = Cat("__clsan_choose(", HasNan({*scalar}), ", ", scalar->at, ", ", first, ")");
    }
    MemoryAccess lane = store.Part(0, 1);
    lane.offset += Cat(" + (", first, ")");
    return Cat(statements, "__clsan_stores_nan(", Operands(lane), ", ", test, "); ");
  }
};

}  // namespace

MemoryAccess WatchedAccess::Part(int64_t at, int64_t size) const {
  MemoryAccess part = access;
  if (at != 0) part.offset += Cat(" + ", at);
  part.size = size;
  return part;
}

std::string HasNan(const std::vector<Scalar>& scalars) {
  std::vector<std::string> tests;
  for (const Scalar& scalar : scalars) {
    if (scalar.float_size != 0) tests.push_back(Cat("__clsan_is_nan(", scalar.bits, ", ", scalar.float_size, ")"));
  }
  return tests.empty() ? "" : Cat("(", Join(tests, " | "), ")");
}

std::vector<const Emitter*> Detectors(int detectors) {
  static const RaceEmitter races;
  static const DefinednessEmitter definedness;
  static const NanEmitter nan;
  std::vector<const Emitter*> chosen;
  if (detectors & __clsan_detects_races) chosen.push_back(&races);
  if (detectors & __clsan_detects_uninitialized) chosen.push_back(&definedness);
  if (detectors & __clsan_detects_nan) chosen.push_back(&nan);
  return chosen;
}

}  // namespace clsan::rewriter
