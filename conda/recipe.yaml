# docs/installing.md has the command.
# MadGraph is left out, since conda-forge's package does not solve; see docs/simulation.md.
package:
  name: fourtop
  version: 0.6.0

source:
  path: ..

build:
  script: python -m pip install . --no-deps --no-build-isolation -Ccmake.define.FOURTOP_CUDA=OFF
  python:
    entry_points:
      - fourtop = fourtop.cli:main

requirements:
  build:
    - ${{ compiler('cxx') }} 14.*  # that of conda-forge's ROOT
    - cmake
    - ninja
  host:
    - python 3.14.*
    - pip
    - scikit-build-core
    - pybind11
    - root_base 6.38.00.*
    - delphes 3.5.1.*
    - libdeflate
    - libgomp
  run:
    - python
    - ${{ pin_compatible('root_base', upper_bound='x.x.x') }}
    - ${{ pin_compatible('delphes', upper_bound='x.x.x') }}
    - awkward >=2.6
    - contourpy >=1.2
    - filelock >=3.15
    - jinja2 >=3.1
    - numpy >=2.0
    - onnx >=1.16
    - pydantic >=2.8
    - pyyaml >=6
    - rich >=13
    - safetensors >=0.4
    - scipy >=1.13
    - six >=1.16
    - threadpoolctl >=3.5
    - pytorch >=2.11
    - typer >=0.15
    - uproot >=5.6
    - py-xgboost >=3.0

tests:
  - script:
      - fourtop init study
      - fourtop run study/analysis.toml --out out

about:
  summary: From Delphes trees to four-top SMEFT limits, with a hypergraph neural network
  license: MIT AND GPL-3.0-only  # fourtop-shower links Pythia and Delphes
  license_file: LICENSE
