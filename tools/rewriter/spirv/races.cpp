#include <utility>

#include "checks/kernels/fault_buffer_layout.h"
#include "spirv/control_flow.h"
#include "spirv/detectors.h"

namespace clsan::rewriter::spirv {

namespace {

// From how far a work-item may learn of another's progress without a barrier. See studies/signals.h.
enum Reach { kNoReach, kGroupReach, kDeviceReach };

class RaceDetector : public Detector {
 public:
  explicit RaceDetector(const Workshop& workshop) : shop_(workshop), body_(workshop.survey.body) {
    FindEarlierSignals();
  }

  void Begin(Builder& build) override {
    const Regions::ShadowParameters& shadow = shop_.regions.shadow;
    const Id watchers = build.Bits(shadow.watchers);
    if (shop_.survey.description.has_group_shadow)
      shop_.Call(build, "clear_group_shadow", {shadow.layout, watchers, shadow.shadows});
    shop_.Call(build, "begin_races", {watchers, shadow.cells, shop_.Number(has_signals_)});
  }

  void Before(Builder& build, const Instruction& one) override {
    // A lock may be given up by a plain store, which another's attempt to take it does not race with.
    if (one.Is(spv::OpAtomicExchange, spv::OpAtomicCompareExchange, spv::OpAtomicCompareExchangeWeak,
               spv::OpAtomicFlagTestAndSet))
      Acquire(build, SignalOf(one));
    if (one.Is(spv::OpGroupWaitEvents)) shop_.Call(build, "begin_wait");
    for (const Site& site : shop_.survey.SitesOf(one)) {
      if (!(shop_.ChecksAt(site) & __clsan_checks_races) || site.deed == Deed::kOther ||
          !(site.origin.may_be_global || site.origin.may_be_local))
        continue;
      build.module.capabilities.insert(spv::CapabilityInt64Atomics);
      site.form == Access::Form::kAsynchronous ? WatchCopy(build, site, one[3]) : Watch(build, site);
    }
  }

  void After(Builder& build, const Instruction& one) override {
    Acquire(build, SignalOf(one));
    const bool has_scope = HasExecutionScope(one) && !one.Is(spv::OpGroupAsyncCopy);
    const std::optional<int64_t> scope = has_scope ? build.module.ValueOf(one[0]) : std::nullopt;
    if (IsSubGroupFunction(one) || (has_scope && scope != spv::ScopeWorkgroup)) shop_.Call(build, "pass_sub_group");
    if (!has_scope || scope == spv::ScopeSubgroup) return;
    // Those that take no flags are barriers for all memory on the drivers that there are.
    const Id semantics =
        one.Is(spv::OpControlBarrier)
            ? build.Bits(one[2])
            : shop_.Number(spv::MemorySemanticsWorkgroupMemoryMask | spv::MemorySemanticsCrossWorkgroupMemoryMask);
    shop_.Call(build, "pass_group", {build.Bits(one[0]), semantics});
    Acquire(build, earlier_signals_.at(&one));
  }

 private:
  int SignalOf(const Instruction& one) const {
    const std::vector<Site>& sites = shop_.survey.SitesOf(one);
    if (sites.empty() || sites[0].deed != Deed::kAtomic || !shop_.survey.IsUsed(one.id)) return kNoReach;
    return sites[0].origin.may_be_global ? kDeviceReach : kGroupReach;
  }

  // A barrier passes on what any work-item of the group may have learnt before it.
  void FindEarlierSignals() {
    const ControlFlow flow(body_.code);
    std::vector<int> at_end(flow.blocks.size());
    for (bool has_changed = true; std::exchange(has_changed, false);) {
      for (size_t number = 0; number < flow.blocks.size(); ++number) {
        int reach = kNoReach;
        for (const size_t from : flow.blocks[number].predecessors) reach |= at_end[from];
        for (auto at = flow.blocks[number].label; at != flow.blocks[number].terminator; ++at) {
          reach |= SignalOf(*at);
          if (HasExecutionScope(*at)) earlier_signals_[&*at] = reach;
        }
        has_changed |= std::exchange(at_end[number], reach) != reach;
        has_signals_ |= reach != kNoReach;
      }
    }
  }

  void Acquire(Builder& build, int reach) const {
    if (reach != kNoReach) shop_.Call(build, "acquire", {shop_.Number(reach)});
  }

  void Watch(Builder& build, const Site& site) const {
    const char* name = site.deed == Deed::kLoad     ? "watch_load"
                       : site.deed == Deed::kStore  ? "watch_store"
                       : site.deed == Deed::kAtomic ? "watch_atomic"
                                                    : "watch_update";
    const Id start = shop_.Further(build, site);
    const auto watch = [&](uint64_t at, Id size, Id hash) {
      shop_.regions.Call(build, name, site, site.pointer,
                         {build.Add(start, shop_.Number(at)), size, shop_.Number(site.mode),
                          shop_.Number(site.origin.Space()), shop_.Number(site.origin.needs_look_up), hash});
    };
    const Id zero = shop_.Number(0);
    const Id type = site.value != 0 ? body_.TypeOf(site.value).id : body_.TypeOf(site.pointer)[1];
    // Structures and pointers are not compared, so all count as the same value. Intel's vectorizer crashes on the
    // number of a private variable's generic address.
    const bool has_hash = site.deed == Deed::kStore && site.value != 0 &&
                          build.module.Global(type).Is(spv::OpTypeInt, spv::OpTypeFloat, spv::OpTypeVector);
    if (!has_hash && site.lanes == 0) return watch(0, shop_.SizeOf(build, site), zero);
    const uint32_t lanes = Lanes::Of(build.module, type).count;
    const uint64_t lane_size = site.size / lanes;
    // Stores of vectors that overlap agree lane by lane.
    const bool is_by_lane = site.lanes != 0 || LowestBit(site.size | site.alignment) <= lane_size;
    const uint32_t undefined = has_hash ? UndefinedLanes(body_, site.value) : 0;
    Id hash = zero;
    for (uint32_t lane = 0; lane < lanes; ++lane) {
      if (site.lanes != 0 && !(site.lanes >> lane & 1)) continue;
      if (is_by_lane) hash = zero;
      if (has_hash && !(undefined >> lane & 1))
        hash = shop_.library.Call(build, "hash", {hash, shop_.regions.Disguise(build, build.Lane(site.value, lane))});
      if (is_by_lane) watch(lane * lane_size, shop_.Number(lane_size), hash);
    }
    if (!is_by_lane) watch(0, shop_.Number(site.size), hash);
  }

  void WatchCopy(Builder& build, const Site& end, Id count) const {
    shop_.regions.Call(build, "watch_copy", end, end.pointer,
                       {shop_.Number(end.size), shop_.Number(end.mode), shop_.Number(end.origin.Space()),
                        build.Bits(count), end.element_stride == 0 ? shop_.Number(1) : build.Bits(end.element_stride)});
  }

  const Workshop& shop_;
  Body& body_;
  std::unordered_map<const Instruction*, int> earlier_signals_;
  bool has_signals_ = false;
};

}  // namespace

std::unique_ptr<Detector> MakeRaceDetector(const Workshop& workshop) {
  return std::make_unique<RaceDetector>(workshop);
}

}  // namespace clsan::rewriter::spirv
