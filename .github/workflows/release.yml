# This workflow passes actionlint, but has never been run. Nobody has built gradebox on macOS or Arm.
#
# It builds the binary and the wheel for each platform. For a tag, it attaches them to a draft release.
# It publishes nothing to a package registry.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # A Linux binary needs the glibc that it was built with, so it is built on the older image.
          - { runner: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: macos-15, target: aarch64-apple-darwin }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    env:
      RUSTUP_TOOLCHAIN: "1.95"
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Install Rust
        run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - name: Build the binary
        # The wheel is built in a container with an older glibc, so the two share no compiled code.
        run: |
          cargo build --locked --release --package gradebox-cli --target-dir "$RUNNER_TEMP/target"
          mkdir dist "gradebox-$TARGET"
          cp -R "$RUNNER_TEMP/target/release/gradebox" LICENSE-* THIRD-PARTY-NOTICES.md licenses "gradebox-$TARGET"
          "gradebox-$TARGET/gradebox" internal-precompile "gradebox-$TARGET/gradebox-precompiled"
          tar -czf "dist/gradebox-$TARGET.tar.gz" "gradebox-$TARGET"
      - name: Build the wheel
        uses: PyO3/maturin-action@v1
        with:
          args: --release --strip --manifest-path host/python/Cargo.toml --out dist
          manylinux: "2_28"
          maturin-version: v1.17.0
          rust-toolchain: ${{ env.RUSTUP_TOOLCHAIN }}
          target: ${{ matrix.target }}
      - name: Add the compiled Python runtime to the wheel
        run: |
          python -m pip install wheel==0.45.1
          python xtask/add_precompiled.py dist/*.whl
      - name: Verify a stored run with the binary and with the wheel
        run: |
          python -m venv "$RUNNER_TEMP/venv"
          "$RUNNER_TEMP/venv/bin/pip" install --no-index dist/*.whl
          for program in "gradebox-$TARGET/gradebox" "$RUNNER_TEMP/venv/bin/gradebox"; do
            "$program" verify tests/fixtures/format-1/run --suite tests/fixtures/format-1/suite
          done
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.target }}
          path: dist
          if-no-files-found: error

  draft:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          merge-multiple: true
      - name: Create a draft release
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
        run: |
          sha256sum gradebox-* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --notes "See CHANGELOG.md." gradebox-* SHA256SUMS
