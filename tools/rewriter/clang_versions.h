#pragma once

#include <clang/AST/Attr.h>
#include <clang/Basic/Version.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Lex/PPCallbacks.h>
#include <llvm/Support/VirtualFileSystem.h>
#include <memory>
#include <string>
#include <vector>

// All that differs among the versions of Clang.
namespace clsan::rewriter {

using FileSystem = llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem>;

#if CLANG_VERSION_MAJOR >= 21
using KernelAttribute = clang::DeviceKernelAttr;
#else
using KernelAttribute = clang::OpenCLKernelAttr;
#endif

// Null if the arguments are refused.
inline std::unique_ptr<clang::CompilerInstance> MakeCompiler(llvm::ArrayRef<const char*> arguments,
                                                             const FileSystem& files,
                                                             clang::DiagnosticConsumer& listener) {
  auto compiler = std::make_unique<clang::CompilerInstance>();
#if CLANG_VERSION_MAJOR >= 22
  compiler->setVirtualFileSystem(files);
#endif
  const auto listen = [&] {
#if CLANG_VERSION_MAJOR == 20 || CLANG_VERSION_MAJOR == 21
    compiler->createDiagnostics(*files, &listener, /*ShouldOwnClient=*/false);
#else
    compiler->createDiagnostics(&listener, /*ShouldOwnClient=*/false);
#endif
  };
  listen();
  if (!clang::CompilerInvocation::CreateFromArgs(compiler->getInvocation(), arguments, compiler->getDiagnostics()))
    return nullptr;
  listen();  // Again, now with the options for warnings.
#if CLANG_VERSION_MAJOR >= 22
  compiler->createFileManager();
#else
  compiler->createFileManager(files);
#endif
  return compiler;
}

// Drivers with an older Clang accept what these are about.
inline std::vector<std::string> LenientArguments() {
  return {
    "-Wno-int-conversion", "-Wno-implicit-int", "-Wno-incompatible-pointer-types",
#if CLANG_VERSION_MAJOR >= 19
        "-Wno-return-mismatch"
#endif
  };
}

class IncludeWatcher : public clang::PPCallbacks {
 protected:
  // Only for a file that was found.
  virtual void Included(clang::SourceLocation hash, std::string_view name, std::string_view path) = 0;

 private:
#if CLANG_VERSION_MAJOR >= 16
  using OptionalFile = clang::OptionalFileEntryRef;
#else
  using OptionalFile = llvm::Optional<clang::FileEntryRef>;
#endif

  void InclusionDirective(clang::SourceLocation hash, const clang::Token&, llvm::StringRef name, bool,
                          clang::CharSourceRange, OptionalFile file, llvm::StringRef, llvm::StringRef,
                          const clang::Module*,
#if CLANG_VERSION_MAJOR >= 19
                          bool,
#endif
                          clang::SrcMgr::CharacteristicKind) final {
    if (file) Included(hash, name, file->getName());
  }
};

}  // namespace clsan::rewriter
