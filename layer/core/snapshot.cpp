#include "core/snapshot.h"

#include <unistd.h>

#include "core/damage.h"
#include "core/sampling.h"

namespace clsan {
namespace {

constexpr size_t kMostPieces = 256;
constexpr size_t kFreeBytes = 1 << 20;
constexpr size_t kSamplePieces = 32;
constexpr size_t kSampleBytes = 128;

// Spread evenly from the first byte to the last.
std::vector<iovec> SamplePieces(const HostRegion& region) {
  std::vector<iovec> pieces;
  const size_t size = std::min(region.row_bytes, kSampleBytes);
  for (size_t i = 0; i < kSamplePieces; ++i) {
    const uintptr_t row = region.Row((region.AllRows() - 1) * i / (kSamplePieces - 1));
    pieces.push_back({reinterpret_cast<void*>(row + (region.row_bytes - size) * i / (kSamplePieces - 1)), size});
  }
  return pieces;
}

// Some whole rows, or a part of one.
std::vector<iovec> WindowPieces(const HostRegion& region, size_t rows, uint32_t visit) {
  const size_t parts = (region.row_bytes - 1) / kSampleWindow + 1;
  const size_t window = visit % (((region.AllRows() - 1) / rows + 1) * parts);
  const size_t first_row = window / parts * rows;
  const size_t offset = window % parts * kSampleWindow;
  std::vector<iovec> pieces;
  for (size_t row = first_row; row < std::min(first_row + rows, region.AllRows()); ++row)
    pieces.push_back(
        {reinterpret_cast<void*>(region.Row(row) + offset), std::min(region.row_bytes - offset, kSampleWindow)});
  return pieces;
}

}  // namespace

Snapshot Snapshot::Take(Lock& lock, const HostRegion& region, StackId site, Memory* object) {
  Snapshot snapshot;
  snapshot.start_ = region.start;
  const size_t rows = std::clamp<size_t>(kSampleWindow / region.row_bytes, 1, std::min(region.AllRows(), kMostPieces));
  const size_t bytes = std::min(rows * region.row_bytes, kSampleWindow);
  const bool fits = bytes == region.row_bytes * region.AllRows();
  const bool first = FirstTime(lock, site);
  const Budget::Duration cost = first && fits && bytes <= kFreeBytes ? Budget::Duration() : CostOfCopying(bytes);
  const std::optional<uint32_t> visit =
      first && !fits && !SamplesEverything()
          ? std::nullopt
          : Sample(lock, Sampled::kHostMemory, object ? object->SamplingTurns() : nullptr, site, cost);
  if (visit) {
    snapshot.whole_ = fits;
    snapshot.pieces_ = WindowPieces(region, rows, *visit);
  } else if (first || HasTimeFor(lock, kSamplePieces * CostOfCopying(0) / 4)) {
    snapshot.pieces_ = SamplePieces(region);
  }
  if (!snapshot.Read(snapshot.bytes_)) return {};
  return snapshot;
}

// The program may have unmapped the memory, so the kernel reads it for us.
bool Snapshot::Read(std::vector<uint8_t>& to) const {
  size_t size = 0;
  for (const iovec& piece : pieces_) size += piece.iov_len;
  to.resize(size);
  const iovec local{to.data(), size};
  return size != 0 &&
         process_vm_readv(getpid(), &local, 1, pieces_.data(), pieces_.size(), 0) == static_cast<ssize_t>(size);
}

std::optional<Damage> Snapshot::Changes() const {
  std::vector<uint8_t> now;
  if (!Read(now) || now == bytes_) return std::nullopt;
  Damage all;
  size_t at = 0;
  for (const iovec& piece : pieces_) {
    const auto offset = static_cast<int64_t>(reinterpret_cast<uintptr_t>(piece.iov_base) - start_);
    if (const auto damage = CompareBand(std::span(now).subspan(at, piece.iov_len),
                                        std::span(bytes_).subspan(at, piece.iov_len), offset)) {
      all = {all.changed == 0 ? damage->first : all.first, damage->last, all.changed + damage->changed};
    }
    at += piece.iov_len;
  }
  return all;
}

}  // namespace clsan
