import numpy as np


def sample(dtype, n=10_001):
    rng = np.random.default_rng(1)
    return (100 * rng.random(n) - (0 if dtype[0] == "u" else 30)).astype(dtype)


def home(array):
    """As NumPy's, from any library."""
    return (
        array.get()
        if hasattr(array, "get")
        else np.asarray(array.cpu() if hasattr(array, "cpu") else array)
    )
