# For rattler-build. `tools/dev package conda` builds and tests it.
context:
  version: ${{ env.get("CLSAN_VERSION") }}

recipe:
  name: clsan
  version: ${{ version }}

source:
  path: ../../..

outputs:
  # A package of its own, so that one build of clsan serves every Python.
  - package:
      name: pytest-clsan
    build:
      noarch: python
      script: install -D -m 644 -t "$SP_DIR" tools/pytest/pytest_clsan.py
    requirements:
      host: [python]
      run: [python >=3.8]
      run_constraints: [pytest >=7]
    about:
      summary: The pytest plugin of clsan, a sanitizer for OpenCL programs

  - package:
      name: clsan
    build:
      script:
        - cmake $CMAKE_ARGS -S . -B build -DCMAKE_BUILD_TYPE=Release -DBUILD_TESTING=OFF -DCLSAN_CLANG_ROOT="$PREFIX"
        - cmake --build build --parallel "$CPU_COUNT"
        - cmake --install build --strip
    requirements:
      build:
        - ${{ compiler("cxx") }}
        - ${{ stdlib("c") }}
        - cmake
        - make
        - pkg-config
        # These compile the checks for SPIR-V.
        - clang-15
        - llvm-tools 15.*
        - llvm-spirv-15
      host:
        # The versions that conda-forge's PoCL 7 uses, so that both can be in one environment.
        - clangdev 19.*
        - llvmdev 19.*
        - spirv-tools 2024.*
        - spirv-headers
        - cli11
        - elfutils
        - libabseil
        - liblzma-devel
        - libunwind
        - nlohmann_json
        - ocl-icd
        - opencl-headers
        - zlib
      run:
        - libclang-cpp19.1
        - libllvm19
        - elfutils
        - libunwind
        - ${{ pin_subpackage("pytest-clsan", exact=True) }}
      # Only their headers are used, or they are opened by a name that does not change.
      ignore_run_exports:
        from_package: [elfutils, libabseil, liblzma-devel, libunwind, ocl-icd, zlib]
    tests:
      - files:
          source: [tools/example/squares.c, tests/packaging/finds_the_bugs, tests/packaging/leaky_suite.py]
        requirements:
          run: [binutils, gcc, opencl-headers, pocl-cpu, pyopencl, pytest]
        script:
          - export OCL_ICD_VENDORS=$PREFIX/etc/OpenCL/vendors/pocl.icd
          - gcc -g -o squares tools/example/squares.c -I "$PREFIX/include" -L "$PREFIX/lib" -Wl,-rpath,"$PREFIX/lib" -lOpenCL
          - bash tests/packaging/finds_the_bugs ./squares clsan
          - (clsan --pytest pytest tests/packaging/leaky_suite.py || true) | grep "1 failed, 1 passed"
          - (clsan pytest -p pytest_clsan tests/packaging/leaky_suite.py || true) | grep "1 failed, 1 passed"
    about:
      summary: A sanitizer for unmodified OpenCL programs
