"""Seeded drain kernels, each with a hazard that tempts a scheduler into a wrong order."""

from .generator import HAZARDS, generate

__all__ = ["HAZARDS", "generate"]
