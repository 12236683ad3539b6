# conda env create --file environment.yml && conda activate statewise
name: statewise
channels:
  - conda-forge
dependencies:
  - python=3.12
  - pip
  - pip:
      - --requirement envs/requirements.txt
      - --editable .
