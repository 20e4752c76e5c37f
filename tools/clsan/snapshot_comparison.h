#pragma once

#include <vector>

#include "report/recording.h"

namespace clsan {

// Merging two pictures of one process would count all twice. Its own recording stays, if that is there; or else its
// last snapshot, compared with its first.
void KeepOnePictureOfEachProcess(std::vector<Recording>& recordings);

// Gives each snapshot a `growth` finding for every site that has more alive than in the same process's earlier one.
// Those replace the growth findings of both. Returns false if both lists have snapshots, but none that can be compared.
bool CompareSnapshots(std::vector<Recording>& recordings, std::vector<Recording>& earlier);

}  // namespace clsan
