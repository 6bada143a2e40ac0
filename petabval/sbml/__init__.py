"""Read an SBML model as equations, and add to it."""
