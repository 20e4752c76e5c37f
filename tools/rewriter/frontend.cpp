#include "frontend.h"

#include <clang/Basic/DiagnosticLex.h>
#include "clang_versions.h"
#include "support/text.h"

namespace clsan::rewriter {

namespace {

class Listener : public clang::DiagnosticConsumer {
 public:
  explicit Listener(Diagnosis& diagnosis) : diagnosis_(diagnosis) {}

  void HandleDiagnostic(clang::DiagnosticsEngine::Level level, const clang::Diagnostic& diagnostic) override {
    if (diagnostic.getID() == clang::diag::warn_pp_undef_identifier)
      diagnosis_.undefined_in_if.emplace(diagnostic.getArgIdentifier(0)->getName());
    if (level < clang::DiagnosticsEngine::Error || !diagnosis_.error.empty()) return;
    llvm::SmallString<128> message;
    diagnostic.FormatDiagnostic(message);
    diagnosis_.error = message.str();
    if (!diagnostic.hasSourceManager() || diagnostic.getLocation().isInvalid()) return;
    const clang::SourceManager& sources = diagnostic.getSourceManager();
    diagnosis_.error_offset = sources.getFileOffset(sources.getFileLoc(diagnostic.getLocation()));
  }

 private:
  Diagnosis& diagnosis_;
};

}  // namespace

void RunClang(clang::FrontendAction& action, std::vector<std::string> arguments, const RewriteRequest& request,
              Diagnosis& diagnosis) {
  const auto in_memory = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
  const auto add = [&](const std::string& path, const std::string& text) {
    in_memory->addFile(path, 0, llvm::MemoryBuffer::getMemBuffer(text));
  };
  add(Cat(kSourceFolder, kSourceName), request.source);
  for (const auto& [name, text] : request.headers) add(Cat(kSourceFolder, name), text);
  for (const auto& [path, text] : request.files) add(path, text);
  const auto files = llvm::makeIntrusiveRefCnt<llvm::vfs::OverlayFileSystem>(
      request.collects_files ? llvm::vfs::getRealFileSystem() : FileSystem(in_memory));
  files->pushOverlay(in_memory);

  arguments.insert(arguments.end(), {"-nostdsysteminc", "-nobuiltininc", "-fno-caret-diagnostics", "-x", "cl",
                                     Cat(kSourceFolder, kSourceName)});
  std::vector<const char*> pointers;
  for (const std::string& argument : arguments) pointers.push_back(argument.c_str());

  Listener listener(diagnosis);
  if (const auto compiler = MakeCompiler(pointers, files, listener)) compiler->ExecuteAction(action);
}

std::vector<std::string> LanguageMacros() { return {"__OPENCL_C_VERSION__", "__OPENCL_VERSION__", "cl_khr_fp64"}; }

std::vector<std::string> LanguageArguments(const RewriteRequest& request) {
  const auto& macros = request.driver_macros;
  const auto named = macros.find("__OPENCL_C_VERSION__");
  std::string version = named != macros.end() && named->second.size() == 3 ? named->second
                        : request.is_for_any_driver                        ? "120"
                                                                           : "110";
  if (request.has_generic_pointers != (version == "200")) version = "300";  // The one in which they are optional.
  // Whatever else the driver lacks, a source that it accepts does not use.
  std::string extensions = "-cl-ext=+all";
  if (!request.has_generic_pointers)
    extensions += ",-__opencl_c_generic_address_space,-__opencl_c_pipes,-__opencl_c_device_enqueue";
  if (!macros.contains("cl_khr_fp64") && !request.is_for_any_driver) extensions += ",-cl_khr_fp64,-__opencl_c_fp64";

  std::vector<std::string> arguments = {"-triple",
                                        request.address_bits == 32 ? "spir-unknown-unknown" : "spir64-unknown-unknown",
                                        Cat("-cl-std=CL", version.substr(0, 1), ".", version.substr(1, 1)),
                                        extensions,
                                        "-fgnu-keywords",
                                        "-fbracket-depth",
                                        "1024"};
  for (const std::string& flag : request.flags) {
    if (flag == "-cl-single-precision-constant") arguments.push_back(flag);
  }
  return arguments;
}

}  // namespace clsan::rewriter
