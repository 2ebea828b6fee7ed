# A tag such as v0.1.0 publishes. Started by hand, this only builds and tests.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  wheels:
    runs-on: ${{ matrix.system }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
        # The abi3 wheel serves every later Python that has a GIL.
        python: ["3.11", "3.14t"]
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: ${{ matrix.python }}
      - name: Build against an old glibc
        if: runner.os == 'Linux'
        run: |
          pip install maturin ziglang
          maturin build --release --interpreter python --out dist --zig --compatibility manylinux_2_28
      - name: Build
        if: runner.os != 'Linux'
        run: |
          pip install maturin
          maturin build --release --interpreter python --out dist
      - name: Run every test
        if: matrix.python == '3.11'
        run: |
          pip install "$(ls dist/*.whl)[test]"
          python -m pytest -n auto
      - name: Run the tests that need no extra
        if: matrix.python != '3.11'
        run: |
          pip install dist/*.whl hypothesis psutil pytest
          python -m pytest tests/runtime/test_{engine,processes}.py tests/data/test_layouts.py
      - run: gingham demo
      - uses: actions/upload-artifact@v7
        with:
          name: wheel-${{ matrix.system }}-${{ matrix.python }}
          path: dist

  sdist:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - run: |
          pip install maturin
          maturin sdist --out dist
          pip install dist/*.tar.gz
          gingham demo
      - name: Check that the tag is the version
        if: github.ref_type == 'tag'
        run: test -f "dist/gingham-${GITHUB_REF_NAME#v}.tar.gz"
      - uses: actions/upload-artifact@v7
        with:
          name: sdist
          path: dist

  publish:
    if: github.event_name == 'push'
    needs: [wheels, sdist]
    runs-on: ubuntu-24.04
    environment: pypi
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          path: dist
          merge-multiple: true
      - uses: pypa/gh-action-pypi-publish@release/v1
