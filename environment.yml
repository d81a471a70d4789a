# conda env create -f environment.yml && conda activate sensaug
name: sensaug
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  # One installer for all libraries, so that torch and LightGBM do not each bring their own OpenMP from two sources.
  - pip:
      - torch==2.13.0
      - --editable .
