# Publishes a tag as a release that the Terraform Registry can take.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    runs-on: ubuntu-24.04
    container: debian:12
    timeout-minutes: 300
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends bzip2 ca-certificates git gnupg
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - name: Check that the tag is the version
        run: test "$GITHUB_REF_NAME" = "v$(cat VERSION)"
      - name: Make the release
        env:
          GPG_PRIVATE_KEY: ${{ secrets.GPG_PRIVATE_KEY }}
          GPG_PASSPHRASE: ${{ secrets.GPG_PASSPHRASE }}
        run: |
          GNUPGHOME=$(mktemp -d)
          export GNUPGHOME
          trap 'rm -rf "$GNUPGHOME"' EXIT
          printf '%s' "$GPG_PASSPHRASE" >"$GNUPGHOME/passphrase"
          printf 'batch\npinentry-mode loopback\npassphrase-file %s\n' "$GNUPGHOME/passphrase" >"$GNUPGHOME/gpg.conf"
          gpg --import <<<"$GPG_PRIVATE_KEY"
          unset GPG_PRIVATE_KEY GPG_PASSPHRASE
          scripts/release --key "$(gpg --with-colons --list-secret-keys | awk -F: '$1 == "fpr" { print $10; exit }')"
      - name: Test the release, under emulation too
        run: |
          scripts/test-platform linux_arm64
          scripts/test-platform windows_amd64
          FLUX_RELEASE=dist scripts/test tests/acceptance/test_platforms.py tests/acceptance/test_registry.py
      - name: Build the unit tests for the other systems
        run: |
          mkdir unit-tests
          for platform in darwin_amd64 darwin_arm64 windows_amd64; do
            scripts/test-platform --build-only "$platform"
            tar -C "build/$platform" --exclude CMakeFiles -czf "unit-tests/$platform.tar.gz" tests
          done
      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: dist
      - uses: actions/upload-artifact@v4
        with:
          name: unit-tests
          path: unit-tests

  unit-tests:
    needs: build
    strategy:
      fail-fast: false
      matrix:
        include:
          - { platform: darwin_amd64, runner: macos-15-intel }
          - { platform: darwin_arm64, runner: macos-15 }
          - { platform: windows_amd64, runner: windows-2025 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: unit-tests
      - env:
          PLATFORM: ${{ matrix.platform }}
        run: |
          tar -xzf "$PLATFORM.tar.gz"
          for program in tests/*_unit_test*; do "$program" --gtest_brief=1; done

  publish:
    needs: unit-tests
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: release
          path: dist
      - env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --verify-tag \
            --notes "See CHANGELOG.md." dist/*
