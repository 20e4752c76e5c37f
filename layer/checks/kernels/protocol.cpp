#include "checks/kernels/protocol.h"

#include <nlohmann/json.hpp>

#include "support/files.h"

namespace clsan {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RewriteRequest, source, headers, definitions, include_folders, flags, driver_macros,
                                   not_driver_macros, has_generic_pointers, address_bits, is_cpu, is_unit, cache_folder)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SourcePlace, file, line, column, text)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(AccessSite, place, function, expression)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DeclaredVariable, place, name, space, size)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(BoundedParameter, index, name, is_local)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Rewritten, refusal, questions, source, flags, first_id, sites, variables, kernels,
                                   gaps, has_state, uses_sub_groups, looks_up)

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
