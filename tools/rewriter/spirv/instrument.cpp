#include "spirv/instrument.h"

#include "checks/kernels/fault_buffer_layout.h"
#include "spirv/detectors.h"

namespace clsan::rewriter::spirv {

int Workshop::ChecksAt(const Site& site) const {
  return copy.has_every_check                ? __clsan_checks_all
         : copy.checks.contains(site.number) ? copy.checks.at(site.number)
                                             : 0;
}

Id Workshop::Further(Builder& build, const Site& site) const {
  return site.index == 0 ? Number(0) : build.Multiply(build.Signed(site.index), site.stride);
}

Id Workshop::SizeOf(Builder& build, const Site& site) const {
  return site.count == 0 ? Number(site.size) : build.Bits(site.count);
}

Id Workshop::Call(Builder& build, const std::string& name, std::vector<Id> arguments) const {
  arguments.insert(arguments.begin(), regions.context);
  return library.Call(build, name, arguments);
}

namespace {

using Form = Access::Form;

constexpr uint64_t kMostZeros = 1 << 12;
constexpr int kStoppingChecks = __clsan_checks_bounds | __clsan_checks_alignment;

class Instrumenter {
 public:
  Instrumenter(Survey& survey, const Library& library, const RewriteRequest& request, uint32_t first_id)
      : body_(survey.body),
        module_(body_.module),
        own_code_(PositionsIn(body_.code)),
        regions_(survey, library, first_id, request.detectors & __clsan_detects_with_shadows),
        shop_{survey, library, regions_, request.copy} {
    if (request.detectors & __clsan_detects_races) detectors_.push_back(MakeRaceDetector(shop_));
    if (request.detectors & __clsan_detects_nan) detectors_.push_back(MakeNanDetector(shop_));
  }

  void Run() {
    Builder prologue(body_, regions_.start);
    for (const auto& detector : detectors_) detector->Begin(prologue);
    for (const Position& at : own_code_) {
      for (const Site& site : shop_.survey.SitesOf(*at)) {
        if (shop_.ChecksAt(site) != 0 || !detectors_.empty()) regions_.Of(site.pointer);
      }
    }
    std::vector<Position> phis = PositionsIn(body_.code);
    std::erase_if(phis, [](Position at) { return !at->Is(spv::OpPhi); });
    std::unordered_map<Id, Id> ends;  // A block that is split ends under another label.
    Id block = 0;
    for (const Position& at : own_code_) {
      if (at->Is(spv::OpLabel)) block = label_ = at->id;
      if (!at->Is(spv::OpLabel, spv::OpVariable)) Visit(at);
      ends[block] = label_;
    }
    for (const Position& phi : phis) {
      for (size_t i = 1; i < phi->operands.size(); i += 2) phi->operands[i] = ends.at((*phi)[i]);
    }
    // Intel's driver cannot link one that has no user.
    for (const Position& at : own_code_) {
      if (at->Is(spv::OpSampledImage)) body_.code.erase(at);
    }
  }

 private:
  static std::vector<Position> PositionsIn(Code& code) {
    std::vector<Position> positions;
    for (auto at = code.begin(); at != code.end(); ++at) positions.push_back(at);
    return positions;
  }

  void Visit(Position at) {
    Builder before(body_, at);
    Builder after(body_, at->Is(spv::OpPhi) ? body_.After(at->id) : std::next(at));
    const std::vector<Site>& sites = shop_.survey.SitesOf(*at);
    Id is_allowed = 0;
    std::array<Id, 2> tests{};  // A copy has its source first.
    for (const Site& site : sites) {
      if (site.tested_at) is_allowed = tests_[site.tested_at];
      if (site.tested_at || !(shop_.ChecksAt(site) & kStoppingChecks)) continue;
      if (site.form == Form::kAsynchronous) {
        at->operands[3] = Shorten(before, site, (*at)[3]);
        continue;
      }
      const Id test = tests.at(&site - sites.data()) =
          site.form == Form::kPixel ? TestPixel(before, site) : Test(before, site);
      is_allowed = is_allowed == 0 ? test : before.Make(spv::OpLogicalAnd, body_.TypeOf(test).id, {is_allowed, test});
    }
    if (is_allowed != 0) tests_[&*at] = is_allowed;
    const Id labels[] = {module_.NewId(), module_.NewId()};
    if (is_allowed != 0) {
      before.Do(spv::OpBranchConditional, {is_allowed, labels[0], labels[1]});
      before.Label(labels[0]);
    }
    for (const auto& detector : detectors_) detector->Before(before, *at);
    RepeatSampledImage(before, *at);
    if (is_allowed != 0) Join(after, at, labels[0], labels[1], tests);
    for (const auto& detector : detectors_) detector->After(after, *at);
    if (is_allowed != 0 && at->id != 0) RenameInside(at);
  }

  Id Test(Builder& build, const Site& site) {
    const Id base = shop_.survey.origins.AlignedBase(site.pointer, site.alignment);
    const auto offset_of = [&](Id pointer) { return regions_.Of(pointer).words[Region::kOffset]; };
    const Id further = build.Add(build.Subtract(offset_of(site.pointer), offset_of(base)), shop_.Further(build, site));
    return regions_.Call(
        build, "allows", site, base,
        {further, shop_.SizeOf(build, site), shop_.Number(site.mode), shop_.Number(site.origin.Space()),
         shop_.Number(site.alignment), shop_.Number(shop_.ChecksAt(site)), shop_.Number(site.origin.needs_look_up)});
  }

  // Every work-item must make the call, so it is never skipped.
  Id Shorten(Builder& build, const Site& end, Id count) {
    const Id room = regions_.Call(
        build, "room", end, end.pointer,
        {shop_.Number(end.size), shop_.Number(end.mode), shop_.Number(end.origin.Space()), build.Bits(end.count),
         end.element_stride == 0 ? shop_.Number(1) : build.Bits(end.element_stride)});
    return shop_.library.Call(build, "least", {room, build.Bits(count)});
  }

  Id SamplerMode(Id sampler) {
    if (sampler == 0) return shop_.Number(__clsan_sampler_has_no_addressing);
    const Instruction& constant = body_.Definition(sampler);
    if (!constant.Is(spv::OpConstantSampler)) return regions_.Of(sampler).words[Region::kReadable];
    return shop_.Number((constant[0] == spv::SamplerAddressingModeNone ? __clsan_sampler_has_no_addressing : 0) |
                        (constant[1] != 0 ? __clsan_sampler_is_normalized : 0));
  }

  Id TestPixel(Builder& build, const Site& site) {
    const Instruction& image = body_.TypeOf(site.pointer);
    const uint32_t dimensions = image[1] == spv::Dim3D ? 3 : image[1] == spv::Dim2D ? 2 : 1;
    const uint32_t axes = dimensions + image[3];
    const Id number = module_.IntType(32);
    const Id shape = axes == 1 ? number : module_.Type(spv::OpTypeVector, {number, Literal(axes)});
    const Id extent = image[1] == spv::DimBuffer
                          ? build.Make(spv::OpImageQuerySize, shape, {site.pointer})
                          : build.Make(spv::OpImageQuerySizeLod, shape, {site.pointer, module_.Number(0, 32)});
    const Id sampler_mode = SamplerMode(site.sampler);
    std::vector<Id> arguments = {regions_.SiteId(site), regions_.Of(site.pointer).words[Region::kId],
                                 shop_.Number(site.mode), sampler_mode};
    for (uint32_t axis = 0; axis < 3; ++axis) {
      // A read clamps the layer.
      if (axis >= (site.mode == __clsan_writes ? axes : dimensions)) {
        arguments.insert(arguments.end(), {shop_.Number(0), shop_.Number(1)});
        continue;
      }
      const Id limit = build.Bits(build.Lane(extent, axis));
      Id coordinate = build.Bits(build.Lane(site.coordinates, axis));
      if (Lanes::Of(module_, body_.TypeOf(site.coordinates).id).are_floats)
        coordinate = shop_.library.Call(build, "pixel_at", {coordinate, limit, sampler_mode});
      arguments.insert(arguments.end(), {coordinate, limit});
    }
    return shop_.Call(build, "allows_pixel", arguments);
  }

  // It must be in the block of its user.
  void RepeatSampledImage(Builder& build, Instruction& user) {
    if (user.operands.empty() || !user.operands[0].is_id) return;
    const Instruction& pair = body_.Definition(user[0]);
    if (pair.Is(spv::OpSampledImage)) user.operands[0] = build.Make(pair.op, pair.type, pair.operands);
  }

  // What an instruction gives when it is not made.
  Id Substitute(Builder& build, const Instruction& stopped) {
    // A loop that tries a comparing exchange until it succeeds would never end.
    if (stopped.Is(spv::OpAtomicCompareExchange, spv::OpAtomicCompareExchangeWeak)) return stopped[5];
    if (shop_.survey.SitesOf(stopped)[0].form == Form::kSecondResult) {
      Operands operands = stopped.operands;
      operands.back() = body_.AddVariable(body_.TypeOf(operands.back().word)[1]);
      return build.Make(stopped.op, stopped.type, std::move(operands));
    }
    return module_.Zero(stopped.type);
  }

  // A bad load gives zero. Left undefined, a variable also makes PoCL 7 repeat the copy's loads later, past stores.
  void CopyZeros(Builder& build, const Instruction& copy, Id may_write) {
    const std::optional<uint64_t> size = SizeOfCopy(body_, copy);
    if (!size || *size > kMostZeros) return;
    const Id bytes = module_.Type(spv::OpTypeArray, {module_.IntType(8), module_.Number(*size)});
    const Id zeros = module_.Intern({spv::OpVariable,
                                     module_.PointerType(spv::StorageClassUniformConstant, bytes),
                                     0,
                                     {Literal(spv::StorageClassUniformConstant), module_.Zero(bytes)}});
    module_.decorations[zeros] = {{spv::OpDecorate, 0, 0, {Literal(spv::DecorationConstant)}}};
    const Id writes = module_.NewId();
    may_write == 0 ? build.Do(spv::OpBranch, {writes})
                   : build.Do(spv::OpBranchConditional, {may_write, writes, label_});
    build.Label(writes);
    build.Do(spv::OpCopyMemorySized, {copy[0], zeros, module_.Number(*size)});
  }

  void Join(Builder& build, Position at, Id made, Id stopped, std::array<Id, 2> tests) {
    const bool has_value = at->id != 0 && !module_.Global(at->type).Is(spv::OpTypeVoid);
    label_ = module_.NewId();
    build.Do(spv::OpBranch, {label_});
    build.Label(stopped);
    if (const Site& first = shop_.survey.SitesOf(*at)[0];
        at->Is(spv::OpCopyMemory, spv::OpCopyMemorySized) && first.mode == __clsan_reads && tests[0] != 0)
      CopyZeros(build, *at, tests[1]);
    const Id substitute = has_value ? Substitute(build, *at) : 0;
    build.Do(spv::OpBranch, {label_});
    build.Label(label_);
    joined_ = has_value ? build.Make(spv::OpPhi, at->type, {at->id, made, substitute, stopped}) : 0;
  }

  // Its users get the phi, which takes over its id.
  void RenameInside(Position at) {
    if (joined_ == 0) return;
    if (auto notes = module_.decorations.extract(at->id)) module_.decorations[joined_] = std::move(notes.mapped());
    const auto phi = std::prev(body_.After(joined_));
    phi->operands[0] = joined_;
    body_.SwapIds(at, phi);
  }

  Body& body_;
  Module& module_;
  const std::vector<Position> own_code_;
  Regions regions_;
  const Workshop shop_;
  std::vector<std::unique_ptr<Detector>> detectors_;
  std::unordered_map<const Instruction*, Id> tests_;
  Id label_ = 0;
  Id joined_ = 0;
};

}  // namespace

void Instrument(Survey& survey, const Library& library, const RewriteRequest& request, uint32_t first_id) {
  Instrumenter(survey, library, request, first_id).Run();
}

}  // namespace clsan::rewriter::spirv
