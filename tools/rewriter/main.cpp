// clsan-rewriter: reads a RewriteRequest from standard input, and writes a Rewritten to standard output. It is a
// process of its own because drivers bring their own copies of Clang, and so that a crash in it costs only the checks.

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/CachePruning.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/SHA256.h>
#include <unistd.h>

#include "frontend.h"
#include "refusal.h"
#include "rewrite.h"
#include "support/files.h"
#include "support/text.h"

namespace clsan::rewriter {
namespace {

constexpr uint64_t kMostCachedBytes = 256 << 20;

// Of all that the result depends on. The text has the headers and the driver's macros in it, so it cannot go stale.
std::array<uint8_t, 32> Digest(const RewriteRequest& request, const Preprocessed& input) {
  llvm::SHA256 hash;
  hash.update(Cat(request.is_unit, request.is_cpu, Join(LanguageArguments(request), " "), "\n",
                  Join(request.flags, " "), "\n", input.text));
  for (const SourcePlace& line : input.lines) hash.update(Cat(line.file, ":", line.line, ":", line.text, "\n"));
  return hash.final();
}

std::string Answer(const RewriteRequest& request) {
  const Preprocessed input = Preprocess(request);
  if (!input.questions.empty()) return Encode(Rewritten{.questions = input.questions});

  const std::array<uint8_t, 32> digest = Digest(request, input);
  // Another build of the rewriter may give another answer.
  const std::string path =
      Cat(request.cache_folder, "/", kCachePrefix, llvm::toHex(digest), "-", ModifiedMs("/proc/self/exe").value_or(0));
  if (!request.cache_folder.empty()) {
    try {
      std::string cached = ReadFile(path, kMostCachedBytes);
      DecodeRewritten(cached);
      return cached;
    } catch (const InputError&) {  // It is missing or damaged, and is made again.
    }
  }
  Rewritten rewritten = Rewrite(request, input, llvm::support::endian::read32le(digest.data()));
  rewritten.flags = request.flags;
  std::string answer = Encode(rewritten);
  if (!request.cache_folder.empty() && ReplaceFile(path, answer))
    llvm::pruneCache(request.cache_folder, {.MaxSizeBytes = kMostCachedBytes});
  return answer;
}

}  // namespace
}  // namespace clsan::rewriter

int main() {
  using namespace clsan;
  std::string answer;
  try {
    const auto input = isatty(STDIN_FILENO) ? std::errc::invalid_argument : llvm::MemoryBuffer::getSTDIN();
    if (!input) throw InputError("it is run by libclsan.so; see clsan --kernel-checks");
    answer = rewriter::Answer(DecodeRequest((*input)->getBuffer()));
  } catch (const rewriter::Refusal& refusal) {
    answer = Encode(Rewritten{.refusal = refusal.what()});
  } catch (const InputError& error) {
    WriteAll(STDERR_FILENO, Cat("clsan-rewriter: ", error.what(), "\n"));
    return 2;
  }
  return WriteAll(STDOUT_FILENO, answer) ? 0 : 1;
}
