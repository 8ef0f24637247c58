"""A stand-in for Flux's source-controller and kustomize-controller."""
