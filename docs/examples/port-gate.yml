# Copy to .github/workflows/, and fill in the two variables and the last line.
name: Port gate
on: [push, pull_request]
permissions:
  contents: read
env:
  PAPERGAP: git+https://github.com/OWNER/papergap@COMMIT
  REQUIREMENTS: requirements.txt # what your model imports
jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.15"
      - run: pip install torch # a CPU build is enough, and much smaller
      - run: pip install "$PAPERGAP" --requirement "$REQUIREMENTS"
      # The verdict also appears in the run's summary. Add `--waivers waivers.toml` to accept a departure.
      - run: papergap check stemgnn models/stemgnn.py:Model
