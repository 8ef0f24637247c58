"""The lives of a flux_install, which share the rest of `lives` with those of the other resource."""
