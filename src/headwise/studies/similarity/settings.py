"""The choices of `headwise clusters`. Importing this module is cheap."""

from dataclasses import dataclass

from headwise.errors import HeadwiseError, require_at_least, require_choice

ALGORITHMS = ("kmeans", "dbscan", "agglomerative", "spectral", "gaussian_mixture")
FEWEST_PAIRS = 20
MOST_DIMENSIONS = 32
MOST_CLUSTERS = 20


@dataclass(frozen=True)
class Settings:
    reducer: str
    dimensions: int
    projection: str
    algorithm: str
    k: int | None
    remove_length: bool

    def __post_init__(self) -> None:
        require_choice("reducer", self.reducer, ("autoencoder", "fast"))
        require_choice("projection", self.projection, ("pca", "tsne"))
        require_choice("algorithm", self.algorithm, ALGORITHMS)
        for name, value, most in ("dimensions", self.dimensions, MOST_DIMENSIONS), ("k", self.k, MOST_CLUSTERS):
            require_at_least(name, value, 2)
            if value is not None and value > most:
                raise HeadwiseError(f"{name} must be at most {most}, not {value}.")

    def require_pairs(self, n: int) -> None:
        if n < (fewest := max(FEWEST_PAIRS, 2 * max(self.k or 0, self.dimensions))):
            raise HeadwiseError(f"Clustering needs at least {fewest} pairs with these settings, and there are {n}.")
