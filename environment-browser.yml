name: fourtop-browser
channels:
  - conda-forge
dependencies:
  - firefox
  - geckodriver
  # Firefox expects these of the system
  - gtk3
  - alsa-lib
  - dbus
  - fonts-conda-forge
