#include "spirv/regions.h"

#include "checks/kernels/fault_buffer_layout.h"

namespace clsan::rewriter::spirv {

Regions::Regions(Survey& survey, const Library& library, uint32_t first_id, bool has_shadows)
    : start(survey.body.Start()),
      survey_(survey),
      body_(survey.body),
      module_(body_.module),
      library_(library),
      first_id_(first_id),
      prologue_(body_, start) {
  AddParameters(has_shadows);
  ListRegions();
}

void Regions::AddParameters(bool has_shadows) {
  const auto buffer_of = [&](uint32_t bits) {
    return body_.AddParameter(module_.PointerType(spv::StorageClassCrossWorkgroup, module_.IntType(bits)));
  };
  const Id four_words = module_.Type(spv::OpTypeVector, {module_.IntType(64), Literal(4)});
  const auto add_words = [&](Region& region, int first, int end) {
    const Id packed = body_.AddParameter(four_words);
    for (int word = first; word < end; ++word) region.words[word] = prologue_.Lane(packed, word - first);
  };
  const auto add_region = [&](Id pointer) {
    add_words(regions_[pointer] = Constant(0, 0), Region::kOffset, Region::kWatchedFrom);
  };
  const auto pointer_of = [&](const BoundedParameter& one) { return body_.function.parameters[one.index].id; };

  log_ = buffer_of(32);
  launch_ = body_.AddParameter(module_.IntType(32));
  hidden_zero_ =
      prologue_.Make(spv::OpShiftRightLogical, module_.IntType(64), {prologue_.Bits(launch_), module_.Number(31)});
  for (const BoundedParameter& parameter : survey_.description.parameters) add_region(pointer_of(parameter));
  for (const Id load : survey_.origins.members) add_region(load);
  if (!has_shadows) return;
  shadow = {body_.AddParameter(four_words), body_.AddParameter(module_.IntType(32)), buffer_of(64), buffer_of(64)};
  for (const BoundedParameter& parameter : survey_.description.parameters) {
    if (!parameter.is_pointer || parameter.is_local) continue;
    add_words(regions_[pointer_of(parameter)], Region::kWatchedFrom, Region::kWords);
    buffer_of(8);
  }
}

void Regions::ListRegions() {
  std::vector<Id> listed;
  for (const BoundedParameter& parameter : survey_.description.parameters) {
    if (parameter.is_pointer && !parameter.points_to_const)
      listed.push_back(body_.function.parameters[parameter.index].id);
  }
  for (const auto& [id, variable] : survey_.variables) {
    if (body_.StorageOf(id) == spv::StorageClassWorkgroup) listed.push_back(id);
  }
  if (!survey_.looks_up) listed.clear();

  const std::vector<Instruction>& parameters = library_.Find("begin").parameters;
  context = body_.AddVariable(module_.Global(parameters[0].type)[1]);
  const Id first_region = parameters.back().type;
  const Id list = module_.Type(spv::OpTypeArray, {module_.Global(first_region)[1], module_.Number(listed.size() + 1)});
  library_.Call(prologue_, "begin",
                {context, log_, prologue_.Bits(launch_),
                 prologue_.Make(spv::OpBitcast, first_region, {body_.AddVariable(list)})});
  for (const Id pointer : listed) {
    std::vector<Id> arguments = Arguments(prologue_, pointer);
    arguments.insert(arguments.begin(), context);
    library_.Call(prologue_, "list", arguments);
  }
}

std::vector<Id> Regions::Arguments(Builder& build, Id pointer) {
  const Region region = Of(pointer);
  const bool is_of_variable = module_.Global(body_.Trace(pointer).root).Is(spv::OpVariable);
  std::vector<Id> arguments = {is_of_variable ? Disguise(build, pointer) : build.Bits(pointer)};
  arguments.insert(arguments.end(), region.words.begin(), region.words.end());
  return arguments;
}

Id Regions::Call(Builder& build, const std::string& name, const Site& site, Id pointer, const std::vector<Id>& rest) {
  std::vector<Id> arguments = Arguments(build, pointer);
  arguments.insert(arguments.begin(), {context, SiteId(site)});
  arguments.insert(arguments.end(), rest.begin(), rest.end());
  return library_.Call(build, name, arguments);
}

Region Regions::Constant(uint64_t size, uint64_t id) {
  Region region{};
  region.words.fill(module_.Number(0));
  region.words[Region::kReadable] = region.words[Region::kWritable] = module_.Number(size);
  region.words[Region::kId] = module_.Number(id);
  return region;
}

Region Regions::Of(Id pointer) {
  if (const auto known = regions_.find(pointer); known != regions_.end()) return known->second;
  // A loop may have led back to it.
  const Region region = Derive(pointer);
  return regions_.try_emplace(pointer, region).first->second;
}

Region Regions::Derive(Id pointer) {
  using Kind = Derivation::Kind;
  const auto [kind, from] = survey_.origins.Derive(pointer);
  const Instruction& definition = body_.Definition(pointer);
  if (kind == Kind::kChoice) return Choose(definition);
  if (kind == Kind::kVariable) return Constant(survey_.variables.at(pointer).size, survey_.variables.at(pointer).id);
  if (from.empty())
    return Constant(0, kind == Kind::kNull || kind == Kind::kUndefined ? __clsan_null_region : __clsan_unknown_region);

  Region region = Of(from[0]);
  Id& offset = region.words[Region::kOffset];
  Builder build(body_, body_.After(pointer));
  if (kind == Kind::kChain) {
    const Steps steps = body_.StepsOf(definition);
    offset = build.Add(offset, module_.Number(steps.constant));
    for (const Steps::Step& step : steps.variable)
      offset = build.Add(offset, build.Multiply(build.Signed(step.index), step.stride));
  } else if (kind == Kind::kComputed) {
    offset = build.Add(offset, build.Subtract(pointer, from[0]));
    region.words[Region::kId] = module_.Number(__clsan_unknown_region);
  }
  return region;
}

Region Regions::Choose(const Instruction& choice) {
  Region region{};
  if (choice.Is(spv::OpSelect)) {
    const Region arms[] = {Of(choice[1]), Of(choice[2])};
    Builder build(body_, body_.After(choice.id));
    for (int word = 0; word < Region::kWords; ++word)
      region.words[word] =
          build.Make(spv::OpSelect, module_.IntType(64), {choice[0], arms[0].words[word], arms[1].words[word]});
    return region;
  }
  std::array<Position, Region::kWords> phis;
  for (int word = 0; word < Region::kWords; ++word) {
    phis[word] = body_.Insert(body_.After(choice.id), {spv::OpPhi, module_.IntType(64), module_.NewId()});
    region.words[word] = phis[word]->id;
  }
  regions_[choice.id] = region;
  for (size_t i = 0; i < choice.operands.size(); i += 2) {
    const Region incoming = Of(choice[i]);
    for (int word = 0; word < Region::kWords; ++word)
      phis[word]->operands.insert(phis[word]->operands.end(), {incoming.words[word], choice[i + 1]});
  }
  return region;
}

}  // namespace clsan::rewriter::spirv
