name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/cache@v4
        with:
          path: ~/.cache/huggingface/hub
          key: base-models-${{ hashFiles('hub/builtin/*/manifest.json') }}
      - name: Make room for torch and the base models
        run: sudo rm -rf /usr/share/dotnet /usr/local/lib/android
      - run: .ci/run
