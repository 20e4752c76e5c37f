#pragma once

#include <string>
#include <vector>

#include "command_line.h"
#include "report/recording.h"

namespace clsan {

// `clsan report`. Returns the exit status; throws InputError.
int View(const ViewRequest& request);

// In the request's format. The report must have been built from these recordings, for HTML with its sites.
std::string Render(const ViewRequest& request, const std::vector<Recording>& recordings, const Report& report);

// The recordings directly in `folder` whose names start with `prefix`, sorted.
std::vector<std::string> ListRecordings(const std::string& folder, const std::string& prefix = "");

Recording LoadRecording(const std::string& file);

}  // namespace clsan
