# conda-forge's packages, for tools/dev. They go into environments under build/, and never into the user's own.
# shellcheck disable=SC2034

conda_sysroot=sysroot_linux-$(uname -m | sed s/x86_64/64/)=2.28
# Clang is that of conda-forge's PoCL, so that one copy serves both.
readonly conda_build_packages=(gxx=14 "$conda_sysroot" binutils cmake make pkg-config opencl-headers ocl-icd pocl-cpu=7
  libunwind elfutils libabseil nlohmann_json cli11 clangdev=19 llvmdev=19 zlib liblzma-devel
  spirv-tools spirv-headers)
# These cannot share an environment with another version of LLVM's tools.
readonly conda_spirv_packages=(clang-15 llvm-tools=15 llvm-spirv-15)
readonly conda_test_packages=(gtest python=3.12 jsonschema pytest pyopencl websocket-client openmpi=4 libjemalloc valgrind
  gdb)
# conda-forge has no Chromium, and its Firefox expects the system to have GTK.
readonly conda_browser_packages=(firefox gtk3 alsa-lib dbus fonts-conda-forge)
readonly conda_home=$PWD/build/conda
readonly without_root="With micromamba, mamba or conda in PATH, tools/dev demo and test need no root."

conda_command() {
  local name
  for name in "${MAMBA_EXE:-}" micromamba mamba "${CONDA_EXE:-}" conda; do
    command -v "$name" && return
  done
}

# install_from_conda_forge FOLDER PACKAGE...
install_from_conda_forge() {
  local folder=$1 asked=$1/conda-meta/asked-for-by-clsan action=create command
  printf '%s\n' "${@:2}" | grep -qvxFf <(cat "$asked" 2>/dev/null) || return 0
  command=$(conda_command) || fail "${*:2} come from conda-forge, and take micromamba, mamba or conda to install"
  if [[ -f $asked ]]; then action=install; else rm -rf "$folder"; fi
  echo "Installing into $folder: ${*:2}"
  "$command" "$action" --quiet --yes --prefix "$folder" --override-channels --channel conda-forge "${@:2}"
  printf '%s\n' "${@:2}" >>"$asked"
}

# Installs the compiler, the libraries and these packages, and makes them the ones that this shell finds.
enter_conda() {
  [[ $PWD != *[[:space:]]* ]] || fail "conda's compilers do not work in a folder with a space in its path"
  install_from_conda_forge "$conda_home/main" "${conda_build_packages[@]}" "$@"
  install_from_conda_forge "$conda_home/spirv" "${conda_spirv_packages[@]}"
  # An active environment sets these to its own compiler and libraries.
  unset CFLAGS CXXFLAGS CPPFLAGS LDFLAGS CPATH LIBRARY_PATH LD_LIBRARY_PATH PKG_CONFIG_PATH CONDA_BUILD_SYSROOT PYTHONPATH
  export CONDA_PREFIX=$conda_home/main
  export PATH=$CONDA_PREFIX/bin:$conda_home/spirv/bin:$PATH CMAKE_PREFIX_PATH=$CONDA_PREFIX CC=gcc CXX=g++
  export PYTHONNOUSERSITE=1
  pocl_icd=$CONDA_PREFIX/etc/OpenCL/vendors/pocl.icd
}

enter_conda_for_tests() {
  enter_conda "${conda_test_packages[@]}"
  install_from_conda_forge "$conda_home/browser" "${conda_browser_packages[@]}"
  cmake_options=("-DCLSAN_PYTHON=$CONDA_PREFIX/bin/python" -DCLSAN_PACKAGE_KINDS=archive)
  export CLSAN_TEST_BROWSERS=firefox CLSAN_TEST_FIREFOX_PREFIX=$conda_home/browser
}
