# Regenerates Kiln's instances for each change, with no GPU, and shows which the change adds and
# removes. Only the first three steps and the last use the network. See docs/regenerating.md.
name: Regenerate

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

env:
  # Lists separated by commas. Any but the targets may be empty, for all.
  TARGETS: cpu,gfx942
  LEVELS: ""
  OPS: ""
  TYPES: ""
  FUNCTIONS: ""
  # The revision to compare with.
  BASE: ${{ github.event.pull_request.base.sha || github.event.before }}

jobs:
  regenerate:
    runs-on: ubuntu-latest
    container: debian:12
    defaults:
      run:
        shell: bash
    steps:
      - name: Install
        run: |
          apt-get update
          apt-get install -y --no-install-recommends ca-certificates git ccache gcc libc6-dev \
            cmake ninja-build pkg-config clang-22 lld-22 llvm-22 zstd liblua5.4-dev libyaml-dev \
            libzstd-dev libjansson-dev
          git config --global --add safe.directory "$PWD"
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/cache@v4
        with:
          path: build/ccache
          key: kiln-${{ github.sha }}
          restore-keys: kiln-
      - name: Build
        run: |
          export CCACHE_DIR="$PWD/build/ccache" CCACHE_BASEDIR="$PWD"
          cmake -S . -B build -G Ninja -DCMAKE_C_COMPILER_LAUNCHER=ccache -DKILN_TESTS=OFF \
            -DKILN_TARGETS="${TARGETS//,/;}" -DKILN_LEVELS="$LEVELS" -DKILN_OPS="$OPS" \
            -DKILN_TYPES="$TYPES" -DKILN_FUNCTIONS="$FUNCTIONS"
          cmake --build build --target package
      - name: Show what changed
        run: |
          filters=(--targets="$TARGETS" --levels="$LEVELS" --ops="$OPS" --types="$TYPES"
            --functions="$FUNCTIONS")
          # A first push has a base of all zeros, and a forced one may have a base that is gone.
          if git cat-file -e "$BASE:specs" 2>/dev/null; then
            # From this place, kiln-gen runs the base's own generator on the base's own specs.
            rm -rf build/base && mkdir -p build/base/build/bin
            cp build/bin/kiln-gen build/base/build/bin
            git archive "$BASE" generator instances specs | tar -x -C build/base
            build/base/build/bin/kiln-gen "${filters[@]}" --out build/base/out >&2
            build/bin/kiln-gen "${filters[@]}" --diff build/base/out/manifest.tsv
          else
            echo "There is no earlier revision to compare with."
            echo "$(grep -cv '^#' build/generated/manifest.tsv) added, 0 removed"
          fi | tee build/changes.txt
          sed 's/^/    /' build/changes.txt >>"$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: kiln
          path: |
            build/kiln-*.tar.gz
            build/changes.txt
            build/generated/manifest.tsv
