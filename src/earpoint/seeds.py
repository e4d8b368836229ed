"""Seeds for the random draws."""

from earpoint.errors import EarpointError


def check_seed(seed: int) -> None:
    """Refuse a seed that NumPy would, with a message that a user can act on."""
    if seed < 0:
        raise EarpointError(f"the seed must be 0 or more; got {seed}")
