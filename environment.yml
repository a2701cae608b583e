# The programs. requirements.txt has Python's libraries; the Makefile adds Delphes, MadGraph and LHAPDF.
name: fourtop
channels:
  - conda-forge
dependencies:
  - python=3.14  # ROOT has no build for 3.15
  - root_base=6.38.00  # the release that Delphes was built for; it brings Pythia
  - numpy=2.5
  - libdeflate=1.25
  # MadGraph runs with these
  - fortran-compiler=1.11
  - make=4.4
  # Build
  - cxx-compiler=1.11  # that of conda-forge's ROOT
  - cmake=4.4
  - ninja=1.13
  - ccache=4.14
  - pip
