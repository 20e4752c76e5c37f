#include "host/snapshot.h"

#include <unistd.h>
#include "objects/damage.h"
#include "runtime/sampling.h"

namespace clsan::host {
namespace {

constexpr size_t kMostPieces = 256;
constexpr size_t kMostBytes = 16 << 20;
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

}  // namespace

Snapshot Snapshot::Take(Lock& lock, const HostRegion& region, StackId site) {
  Snapshot snapshot;
  snapshot.start_ = region.start;
  const size_t bytes = region.row_bytes * region.AllRows();
  const bool first = FirstTime(lock, site);
  snapshot.whole_ = region.AllRows() <= kMostPieces && bytes <= kMostBytes &&
                    ((first && bytes <= kFreeBytes) || Sample(lock, CostOfCopying(bytes)));
  if (snapshot.whole_) {
    for (size_t row = 0; row < region.AllRows(); ++row)
      snapshot.pieces_.push_back({reinterpret_cast<void*>(region.Row(row)), region.row_bytes});
  } else if (first || Sample(lock, kSamplePieces * CostOfCopying(0) / 4)) {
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

}  // namespace clsan::host
