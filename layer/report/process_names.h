#pragma once

#include "report/report.h"

namespace clsan {

// "rank 2 on node1" or "app 4711 on node1", with as much more as it takes to tell them apart.
void NameProcesses(std::vector<ReportedProcess>& processes);

// Indices of processes, by rank and then by when they started; mpirun itself comes last. The report has them in the
// order of their files.
std::vector<size_t> InRankOrder(const Report& report, std::vector<size_t> indices);
std::vector<size_t> InRankOrder(const Report& report);

}  // namespace clsan
