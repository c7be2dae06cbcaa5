"""Players that imitate how people search, and the fitted priors that drive them."""

from .agents import Imitator
from .fitting import fit_prior
from .generative_model import generate
from .prior import Prior, load_prior

__all__ = ["Imitator", "Prior", "fit_prior", "generate", "load_prior"]
