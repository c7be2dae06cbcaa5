"""Players that search as people do, and the priors that they go by."""

from .agents import Imitator
from .fitting import fit_prior
from .model import generate
from .prior import Prior, load_prior

__all__ = ["Imitator", "Prior", "fit_prior", "generate", "load_prior"]
