"""Kernels and solvers that families share."""
