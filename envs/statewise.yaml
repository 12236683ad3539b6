# The rules' environment, for `--sdm conda`. Snakemake builds it from a copy of this file, so the
# workflow gives the pins' path in a variable. `make pin` updates the checksum, to force a rebuild.
# Pins: 373832093 4227
channels:
  - conda-forge
dependencies:
  - python=3.12
  - pip
  - pip:
      - --requirement "${STATEWISE_PINS}"
