name: project
channels:
  - conda-forge
dependencies:
  - python=3.12
  - pytorch
