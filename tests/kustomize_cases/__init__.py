"""Inputs for comparing the engine with the kustomize program: written cases, and generated ones."""
