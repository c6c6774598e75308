name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

# Debian 12 is where tools/dev installs all that it needs.
jobs:
  test:
    runs-on: ubuntu-24.04
    container:
      image: debian:12
      # With no init, a killed orphan would stay as a zombie.
      options: --init
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - run: bash .ci/run

  wheel:
    runs-on: ubuntu-24.04
    container: debian:12
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - run: tools/dev wheel dist
      - uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
        with:
          name: wheel
          path: dist/*.whl
          if-no-files-found: error

  # This system has the oldest glibc that the wheel claims, and no compiler.
  use-wheel:
    needs: wheel
    runs-on: ubuntu-24.04
    container: almalinux:8
    timeout-minutes: 15
    steps:
      - run: dnf install --assumeyes python3.11 tar
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: actions/download-artifact@37930b1c2abaa49bbe596cd826c3c89aef350131 # v7.0.0
        with:
          name: wheel
          path: dist
      - run: |
          python3.11 -m venv /tmp/venv
          /tmp/venv/bin/pip install dist/*.whl --requirement test/Wheel/Inputs/requirements.txt
          /tmp/venv/bin/python -m pytest test/Wheel/Inputs/check_wheel.py
