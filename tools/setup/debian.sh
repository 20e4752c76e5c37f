# Debian 12's packages, for tools/dev.
# shellcheck disable=SC2034

readonly build_packages=(g++ cmake make pkg-config opencl-headers ocl-icd-opencl-dev pocl-opencl-icd libunwind-dev
  libdw-dev libabsl-dev nlohmann-json3-dev libcli11-dev libclang-15-dev libclang-cpp15-dev llvm-15-dev
  spirv-tools spirv-headers clang-15 llvm-15 llvm-spirv-15)
readonly test_packages=(libgtest-dev python3 python3-jsonschema openmpi-bin libjemalloc2 mesa-opencl-icd dpkg-dev file
  valgrind gdb python3-pytest python3-pyopencl chromium chromium-driver firefox-esr python3-websocket fonts-dejavu-core)
readonly deb_packages=("${build_packages[@]}" dpkg-dev file git)
readonly quick_programs=(piglit clblast-tests clfft-client ffmpeg python3-opencv python3-pyopencl python3-pyfai)
readonly lint_packages=(clang-format-14 clang-tidy-22 shellcheck flake8 mypy eslint node-typescript)

is_debian_12() {
  grep -qsx VERSION_CODENAME=bookworm /etc/os-release
}

# Prints those that are not installed.
missing_from_debian() {
  local package
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) =~ (^|$'\n')installed ]] || echo "$package"
  done
}

can_have_from_debian() {
  is_debian_12 && { [[ $EUID == 0 || -z $(missing_from_debian "$@") ]] || sudo true 2>/dev/null; }
}

install_missing() {
  command -v dpkg-query >/dev/null || fail "this command needs Debian 12's packages: $*"
  local missing as_root=()
  mapfile -t missing < <(missing_from_debian "$@")
  ((${#missing[@]} > 0)) || return 0
  if ((EUID != 0)); then
    as_root=(sudo)
    sudo true 2>/dev/null || fail "these packages are missing, and installing them takes root: ${missing[*]}
${without_root:-}"
  fi
  "${as_root[@]}" apt-get update
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends "${missing[@]}"
}
