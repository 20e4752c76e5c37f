#pragma once

#include "core/command.h"

namespace clsan {

// Where an image cannot be made over a padded buffer at all, it is made over a plain copy. Each command that uses the
// image is then put between copies there and back. Unlike checks, these go behind user events too.
void PlanImageCopies(Lock& lock, Command& command);

}  // namespace clsan
