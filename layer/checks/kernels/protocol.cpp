#include "checks/kernels/protocol.h"

#include <nlohmann/json.hpp>

#include "support/files.h"

namespace clsan {

namespace proof {

static_assert(std::has_unique_object_representations_v<Instruction>);

// NOLINTBEGIN(readability-identifier-naming): the JSON library looks for these names
void to_json(nlohmann::json& json, const Function& function) {
  const auto bytes = [](const auto& items) {
    const auto* first = reinterpret_cast<const uint8_t*>(items.data());
    return nlohmann::json::binary({first, first + items.size() * sizeof items[0]});
  };
  json = {bytes(function.code), bytes(function.variables)};
}

void from_json(const nlohmann::json& json, Function& function) {
  const auto fill = [](auto& items, const nlohmann::json::binary_t& bytes) {
    items.resize(bytes.size() / sizeof items[0]);
    std::copy_n(bytes.begin(), items.size() * sizeof items[0], reinterpret_cast<uint8_t*>(items.data()));
  };
  fill(function.code, json.at(0).get_binary());
  fill(function.variables, json.at(1).get_binary());
}
// NOLINTEND(readability-identifier-naming)

}  // namespace proof

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SpirvUnit, module, specializations, options)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RequiredSizes, sub_group, work_group)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SpirvCopy, is_wanted, has_every_check, checks, sizes, local_granule_bits)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PointerMember, index, offset)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RewriteRequest, source, headers, files, working_folder, definitions, include_folders,
                                   flags, driver_macros, not_driver_macros, overridden_macros, has_generic_pointers,
                                   address_bits, is_cpu, is_unit, is_for_any_driver, collects_files, cache_folder,
                                   may_vote_inside_loops, computes_global_ids, detectors, spirv, link_options, kernel,
                                   copy)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SourcePlace, file, line, column, text)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SourcePassage, file, first_line, text)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(AccessSite, place, function, expression, function_number, deed, size, granule,
                                   may_be_global, may_be_local, may_store_nan)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DeclaredVariable, place, name, space, size, function)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(BoundedParameter, index, name, is_local, is_sampler, alignment, is_pointer,
                                   points_to_const)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KernelDescription, argument_count, parameters, functions, entry, sees_groups,
                                   members, local_bytes, has_group_shadow, has_votes, has_unseen_accesses,
                                   has_unseen_barriers, unvoted)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Rewritten, refusal, questions, source, spirv_options, files, first_id, sites,
                                   variables, kernels, function_count, model, gaps, has_state, is_unit, uses_sub_groups,
                                   has_barriers, calls_kernels, looks_up, passages)

namespace {

// CBOR, because JSON text cannot hold a source that is not UTF-8.
std::string ToBytes(const nlohmann::json& message) {
  std::string bytes;
  nlohmann::json::to_cbor(message, bytes);
  return bytes;
}

template <class Message>
Message FromBytes(std::string_view bytes) {
  try {
    return nlohmann::json::from_cbor(bytes).get<Message>();
  } catch (const nlohmann::json::exception& error) {
    throw InputError(error.what());
  }
}

}  // namespace

std::string Encode(const RewriteRequest& request) { return ToBytes(request); }
std::string Encode(const Rewritten& rewritten) { return ToBytes(rewritten); }
RewriteRequest DecodeRequest(std::string_view bytes) { return FromBytes<RewriteRequest>(bytes); }
Rewritten DecodeRewritten(std::string_view bytes) { return FromBytes<Rewritten>(bytes); }

}  // namespace clsan
