#pragma once

#include "report/board.h"
#include "report/recording.h"

// This process's Board. All of these do nothing if it has none.
namespace clsan::board {

bool Exists();

// Under the Lock.
void SetLive(StackId site, Board::Live live);

// These are for the recorder, under its mutex. The first record must be the header.
void Append(const Record& record);
void SetTotals(const Totals& totals);
void SetGrowth(StackId site, const GrowthDetector::Growth& growth);
void SetFindingCount(uint32_t id, uint64_t count);

// In a forked child, which gets its own when it needs one.
void ForgetParent();

}  // namespace clsan::board
