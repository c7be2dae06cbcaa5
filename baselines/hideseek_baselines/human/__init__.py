"""Players that imitate how people search, and the fitted priors and populations that drive them."""

from .agents import Imitator
from .fitting import fit_prior
from .generative_model import generate
from .persona.persona_policy import Persona
from .persona.population import Population, load_population
from .persona.population_fitting import fit_population
from .prior import Prior, load_prior

__all__ = [
    "Imitator",
    "Persona",
    "Population",
    "Prior",
    "fit_population",
    "fit_prior",
    "generate",
    "load_population",
    "load_prior",
]
