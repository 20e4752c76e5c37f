// clsan-rewriter: reads a RewriteRequest from standard input, and writes a Rewritten to standard output. It is a
// process of its own because drivers bring their own copies of Clang, and so that a crash in it costs only the checks.

#include <llvm/Support/CachePruning.h>
#include <llvm/Support/MemoryBuffer.h>
#include <unistd.h>

#include "refusal.h"
#include "rewrite.h"
#include "spirv/rewrite.h"
#include "support/files.h"
#include "support/text.h"

namespace clsan::rewriter {
namespace {

constexpr uint64_t kMostCachedBytes = 256 << 20;

// The library is about to add to it.
void PruneCache(const RewriteRequest& request) {
  if (!request.cache_folder.empty()) llvm::pruneCache(request.cache_folder, {.MaxSizeBytes = kMostCachedBytes});
}

std::string Answer(const RewriteRequest& request) {
  if (!request.spirv.empty()) {
#ifdef CLSAN_TAKES_SPIRV
    PruneCache(request);
    return Encode(spirv::Rewrite(request));
#else
    throw Refusal("the program is SPIR-V, and this clsan was built without the part that takes that");
#endif
  }
  const Preprocessed input = Preprocess(request);
  if (!input.questions.empty()) return Encode(Rewritten{.questions = input.questions});

  if (request.collects_files) return Encode(Rewritten{.files = input.files});
  PruneCache(request);
  return Encode(Rewrite(request, input));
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
