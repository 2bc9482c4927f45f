"""Every setting, defined once. The command line, the Python API and the wire follow from these."""
