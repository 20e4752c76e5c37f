#pragma once

#include "intercept/argument_handlers.h"
#include "intercept/command_buffer_handlers.h"
#include "intercept/command_handlers.h"
#include "intercept/context_handlers.h"
#include "intercept/event_handlers.h"
#include "intercept/extensions.h"
#include "intercept/lifetime_handlers.h"
#include "intercept/map_handlers.h"
#include "intercept/memory_handlers.h"
#include "intercept/pointer_handlers.h"
#include "intercept/program_handlers.h"
#include "intercept/transfer_handlers.h"

// The handlers that the API list names. Each takes the Invocation and then the call's own arguments.
namespace clsan::handlers {

auto Forward(auto& call, auto... /*arguments*/) { return call.Forward(); }

}  // namespace clsan::handlers
