#pragma once

#include <nlohmann/json.hpp>

#include "report/recording.h"
#include "support/files.h"
#include "support/text.h"

// How the data types look in JSON, in recordings and reports alike. Renaming a listed member changes both formats.
namespace clsan {

using Json = nlohmann::json;

// NOLINTBEGIN(readability-identifier-naming): the JSON library looks these names up
inline void to_json(Json& json, Kind kind) { json = Info(kind).name; }
inline void from_json(const Json& json, Kind& kind) {
  const std::optional<Kind> known = KindNamed(json.get<std::string>());
  if (!known) throw InputError(Cat("finding kind ", json.dump(), " is unknown to this version of clsan"));
  kind = *known;
}
// NOLINTEND(readability-identifier-naming)

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Frame, module, build_id, offset, function, file, line, inlined)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Stack, call, frames, symbolized)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Site, role, stack, count, note)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Kept, object, stack, depth, count, bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Damage, first, last, changed, band, reaches_edge)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(KernelAccess, file, line, column, function, text, expression, work_item,
                                                offset, size, hits, reach, is_store, role, pixel, image_extent, excerpt,
                                                excerpt_start)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(RacingCommand, name, deed, queue, stack)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(NamedLaunch, kernel, number, kernel_number, scalars)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Finding, kind, count, message, object, size, bytes, names, kernels,
                                                details, sites, history, keeps, damage, accesses, shared_bytes, hint,
                                                label, launches, made_once, commands)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Process, host, pid, command, started_ms, rank, program)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(LiveObjects, object, stack, count, bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(LaunchInFlight, kernel, range, arguments, stack, count)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(DeathRecord, signal, is_seen_inside, address, launches,
                                                has_more_launches, live)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(TestRecord, id, label, ended, ms)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Unchecked, what, reason, count, remedy)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Totals, objects, buffers, guarded_buffers, launches, checked_launches,
                                                checked_kernels, proved_launches)

// Bytes that are not UTF-8 become U+FFFD.
inline std::string Dump(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace clsan
