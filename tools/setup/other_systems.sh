# What tools/dev demo and test tell the user to install, on a system where they install nothing themselves.

wants_tests=

say_what_to_install() {
  local family command for_tests
  family=$(sed -nE 's/^ID(_LIKE)?=//p' /etc/os-release 2>/dev/null || true)
  case $family in
    *debian* | *ubuntu*)
      command="apt-get install g++ cmake make pkg-config opencl-headers ocl-icd-opencl-dev pocl-opencl-icd libunwind-dev"
      command+=" libdw-dev libabsl-dev nlohmann-json3-dev libcli11-dev libclang-dev libclang-cpp-dev llvm-dev"
      for_tests="libgtest-dev python3-jsonschema python3-pytest python3-pyopencl python3-websocket openmpi-bin"
      for_tests+=" libjemalloc2 valgrind gdb firefox-esr"
      ;;
    *fedora* | *rhel*)
      command="dnf install gcc-c++ libstdc++-static cmake make pkgconf opencl-headers ocl-icd-devel pocl libunwind-devel"
      command+=" elfutils-devel abseil-cpp-devel json-devel cli11-devel clang-devel llvm-devel"
      for_tests="gtest-devel libasan python3-jsonschema python3-pytest python3-pyopencl python3-websocket-client openmpi"
      for_tests+=" jemalloc valgrind gdb firefox"
      ;;
    *arch*)
      command="pacman -S gcc cmake make pkgconf opencl-headers ocl-icd pocl libunwind libelf abseil-cpp nlohmann-json"
      command+=" cli11 clang llvm"
      for_tests="gtest python-jsonschema python-pytest python-pyopencl python-websocket-client openmpi jemalloc valgrind"
      for_tests+=" gdb firefox"
      ;;
    *)
      command="GCC with its static C++ library, CMake, make, pkg-config, PoCL, and the development files of"
      command+=" OpenCL, libunwind, libdw, abseil, nlohmann-json, CLI11, Clang and LLVM"
      for_tests="and for the tests GoogleTest, Open MPI, jemalloc, Valgrind, gdb, Firefox, and Python's jsonschema,"
      for_tests+=" pytest, PyOpenCL and websocket-client"
      ;;
  esac
  fail "$1. Install what is missing, and run this again:

  $command${wants_tests:+ $for_tests}

It takes GCC 12, CMake 3.20 and nlohmann-json 3.11, or later ones; kernel checks take Clang 15 to 22. If this system's
are older, use conda-forge's. docs/install.md also has what SPIR-V takes.
${without_root:-}"
}

# require_from_system [test]
require_from_system() {
  local commands=(cc c++ cmake make pkg-config) name
  wants_tests=${1:-}
  [[ -z $wants_tests ]] || commands+=(gdb valgrind mpirun)
  for name in "${commands[@]}"; do
    command -v "$name" >/dev/null || say_what_to_install "there is no $name"
  done
  [[ -f ${pocl_icd:-} ]] || say_what_to_install "there is no PoCL driver"
  [[ -n $wants_tests ]] || return 0
  command -v firefox firefox-esr >/dev/null || say_what_to_install "there is no Firefox"
  /usr/bin/python3 -c 'import jsonschema, pyopencl, pytest, websocket' || say_what_to_install "Python lacks a module"
  command -v chromedriver >/dev/null || export CLSAN_TEST_BROWSERS=firefox
  if ! command -v llvm-spirv-15 >/dev/null; then
    echo "Leaving out the tests of SPIR-V, which take clang-15 and llvm-spirv-15."
    ctest_options+=(-E Spirv)
  fi
  cmake_options+=(-DCLSAN_PACKAGE_KINDS=archive)
}
