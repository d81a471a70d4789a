# conda env create -f environment.yml && conda activate sensaug
name: sensaug
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.15
  - pip
  # One installer for all libraries, so that torch and LightGBM do not each bring their own OpenMP from two sources.
  - pip:
      - --editable .
