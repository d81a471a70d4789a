"""A recipe: which samplers add rows, in which shares, and how many in all."""

import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from sensaug.augment.base import Oversampler, Sampler
from sensaug.augment.copies import FailureCopies
from sensaug.augment.foreign import as_sampler
from sensaug.augment.rows import Rows, as_tables, numbered, stacked
from sensaug.augment.weights import whole_counts
from sensaug.messages import InputError, unknown_name


class Mixture(Sampler):
    """Exactly `ratio` new rows per real row (per failure row, with oversamplers), shared out by `weights`.

    `samplers` and `weights` have the same names as keys. Without `weights` all get equal shares, and with empty ones
    nothing is added. The samplers' own `ratio` and `random_state` are not used.
    If X is a feature table, `features` is the transformer that made it: methods on signals then change X's readings,
    and make the features afresh. After `fit_resample`, `origin_` has each row's `method` and `source` position in X.

    >>> from sensaug import Noise, TimeWarp
    >>> recipe = Mixture({"noise": Noise(), "warp": TimeWarp()}, {"noise": 0.9, "warp": 0.1}, ratio=2)
    >>> X_all, _ = recipe.fit_resample(np.random.default_rng(0).normal(size=(100, 3)))
    >>> recipe.origin_["method"].value_counts(sort=False).to_dict()
    {'real': 100, 'noise': 180, 'warp': 20}
    """

    label = "Mixture"

    def __init__(
        self,
        samplers: Mapping[str, Any],
        weights: Mapping[str, float] | None = None,
        ratio: float = 1.0,
        features: Any = None,
        random_state: int | np.random.Generator | None = None,
    ) -> None:
        self.samplers = samplers
        self.weights = weights
        self.ratio = ratio
        self.features = features
        self.random_state = random_state

    def amount(self, y: pd.DataFrame) -> int:
        return min((as_sampler(self.samplers[name]).amount(y) for name in self._shares()), default=0)

    def suits(self, X: Any, y: Any) -> bool:
        return all(as_sampler(self.samplers[name]).suits(X, y) for name in self._shares())

    def draw(self, X: pd.DataFrame, y: pd.DataFrame, count: int) -> tuple[pd.DataFrame, pd.DataFrame]:
        return self.new_rows(*as_tables(X, y), count)[:2]

    def new_rows(self, X: pd.DataFrame, y: pd.DataFrame, count: int, features: Any = None) -> Rows:
        real = numbered(X, y)
        parts = self._parts(real, count, self.features if features is None else features)
        return stacked([real.take(np.arange(0)), *(rows for _, rows in parts)], X.index)

    def _added(self, real: Rows, count: int) -> list[Rows]:
        parts = self._parts(real, count, self.features)
        origins = [pd.DataFrame({"method": name, "source": rows.source}) for name, rows in [("real", real), *parts]]
        self.origin_ = pd.concat(origins, ignore_index=True)
        return [rows for _, rows in parts]

    def _parts(self, real: Rows, count: int, features: Any) -> list[tuple[str, Rows]]:
        shares, seed = self._shares(), int(np.random.default_rng(self.random_state).integers(2**32))
        parts = []
        for name, wanted in zip(shares, whole_counts(list(shares.values()), count), strict=True):
            sampler = clone(as_sampler(self.samplers[name]))
            # A method's seed does not depend on what it is mixed with.
            own_seed = int(np.random.default_rng([seed, zlib.crc32(name.encode())]).integers(2**31))
            if isinstance(sampler, Oversampler) and sampler.amount(real.y) < sampler.min_failures:
                name, sampler = "copies", FailureCopies()
            if wanted:
                sampler.random_state = own_seed
                parts.append((name, sampler.new_rows(real.X, real.y, wanted, features)))
        return parts

    def _shares(self) -> dict[str, float]:
        weights = dict.fromkeys(self.samplers, 1.0) if self.weights is None else dict(self.weights)
        for name, weight in weights.items():
            if name not in self.samplers:
                raise unknown_name("sampler", name, self.samplers)
            if not 0 <= weight < np.inf:
                raise InputError(f"The weight of {name!r} is 0 or more, not {weight}.")
        return {name: weight for name, weight in weights.items() if weight}
