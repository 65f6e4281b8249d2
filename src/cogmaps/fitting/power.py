"""Power from pools of refitted people.

A study draws its people from one pool without replacement, so each is exactly a sample of the population and
the rates are unbiased. Studies of one pool overlap, but pools are independent: their scatter is the Monte
Carlo error.
"""

import warnings
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache
from typing import ClassVar, NamedTuple

import numpy as np

from cogmaps.fitting.population import Population
from cogmaps.fitting.recovery import held_out_gains
from cogmaps.fitting.refits import Refit
from cogmaps.seeds import stream
from cogmaps.stats import many_studies
from cogmaps.stats.chance import beats_chance
from cogmaps.stats.model_comparison import compare_models

HIERARCHICAL = "hierarchical"
TESTS = ("rank", "t", HIERARCHICAL)


def _samples(size: int, count: int, n_studies: int, rng: np.random.Generator) -> np.ndarray:
    """`(n_studies, count)` different people of a pool for each study."""
    return rng.permuted(np.tile(np.arange(size), (n_studies, 1)), axis=1)[:, :count]


@lru_cache(maxsize=1)  # a person's plays follow each other
def _two_draws(seed: int, person: int, n_parameters: int) -> np.ndarray:
    return stream(seed, "person", person).standard_normal((2, n_parameters))


class Recruitment(NamedTuple):
    """One whole study: each run's person and the number of their play, and the tested predictor's values."""

    plays: list[tuple[int, int]]
    predictor: str
    values: list[str] | list[float]


@dataclass(frozen=True)
class Difference:
    """Does a test of the estimates find that a parameter differs between `baseline` and `changed`?

    A person plays each session under both with the same luck, which steadies the estimate of power. No study
    uses both plays of a session.

    Attributes:
        correlation: Of a person's true values in two conditions; `None` for two groups.
    """

    baseline: Population
    changed: Population
    parameter: str
    correlation: float | None
    test: str
    alpha: float
    n_studies: ClassVar[int] = 2000

    @property
    def n_plays(self) -> int:
        return 2 if self.correlation is None else 4

    def pool_size(self, most: int) -> int:
        return 4 * max(most, 40) // self.n_plays

    def play(self, person: int, number: int, seed: int) -> tuple[int, np.ndarray, int]:
        """The model, slot values and session of one of a person's plays."""
        session, is_changed = divmod(number, 2)
        first, fresh = _two_draws(seed, person, len(self.baseline.centre))
        shared = self.correlation or 0.0
        standard = shared * first + np.sqrt(1 - shared**2) * fresh if session else first
        return 0, (self.changed if is_changed else self.baseline).points(standard), session

    @property
    def direction(self) -> float:
        return float(np.sign((self.changed.centre - self.baseline.centre).sum()))

    def recruit(self, study: int, count: int, has_effect: bool) -> Recruitment:
        """People whom no other study of this size has."""
        people, levels = range(2 * count * study, 2 * count * (study + 1)), ["1"] * count + ["2"] * count
        if self.correlation is None:
            plays = [
                (person, int(has_effect and level == "2"))
                for person, level in zip(people, levels, strict=True)
            ]
            return Recruitment(plays, "group", levels)
        plays = [(person, number) for number in (0, 2 + has_effect) for person in people[:count]]
        return Recruitment(plays, "condition", levels)

    def rates(
        self, refits: list[list[Refit]], count: int, rng: np.random.Generator, first_person: int
    ) -> dict[str, np.ndarray]:
        """One pool's power and false-positive rate with `count` people, or that many in each group.

        `first_person` is the number at which the pool starts.
        """
        model = self.baseline.model
        estimates = np.array([fit.estimates.get(self.parameter, np.nan) for (fit,) in refits])
        pool = model.parameters[self.parameter].to_search(estimates).reshape(-1, self.n_plays // 2, 2)
        if self.correlation is None:
            people = _samples(len(pool), 2 * count, self.n_studies, rng)
            first, second = np.hsplit(pool[:, 0].take(people, axis=0), 2)
        else:
            people = _samples(len(pool), count, self.n_studies, rng)
            session = rng.integers(2, size=people.shape)
            first, second = pool[people, session], pool[people, 1 - session]
        found = self._detects(second[..., 1], first[..., 0], self.direction)
        return {model.name: np.array([found, self._detects(second[..., 0], first[..., 0], 0)])}

    def _detects(self, second: np.ndarray, first: np.ndarray, direction: float) -> float:
        """The share of two-sided tests that are significant, and in the true direction if there is one."""
        if self.correlation is None:
            test = many_studies.welch if self.test == "t" else many_studies.mann_whitney
        else:
            test = many_studies.paired_t if self.test == "t" else many_studies.wilcoxon
        return many_studies.share_significant(test, second, first, self.alpha, direction)


@dataclass(frozen=True)
class Association:
    """Does a test find that a parameter goes with a covariate, such as age, which is standard normal?

    Attributes:
        baseline: The people at the covariate's mean.
        slope: What one SD of the covariate adds to the parameter, on its search scale.
        seed: That of the plays, which also fixes each person's covariate.
    """

    baseline: Population
    parameter: str
    slope: float
    test: str
    alpha: float
    seed: int
    n_studies: ClassVar[int] = 2000
    n_plays: ClassVar[int] = 1

    @property
    def direction(self) -> float:
        return float(np.sign(self.slope))

    def pool_size(self, most: int) -> int:
        return 4 * max(most, 40)

    def covariates(self, person: int) -> np.ndarray:
        """The true one, and one that has no effect."""
        return stream(self.seed, "covariate", person).standard_normal(2)

    def play(self, person: int, number: int, seed: int) -> tuple[int, np.ndarray, int]:
        model, standard = (
            self.baseline.model,
            stream(seed, "person", person).standard_normal(len(self.baseline.centre)),
        )
        shift = (
            self.slope * self.covariates(person)[0] * np.array([p.name == self.parameter for p in model.free])
        )
        return 0, model.points_at(self.baseline.centre + shift + self.baseline.spread * standard), 0

    def recruit(self, study: int, count: int, has_effect: bool) -> Recruitment:
        people = range(count * study, count * (study + 1))
        values = [float(self.covariates(person)[0 if has_effect else 1]) for person in people]
        return Recruitment([(person, 0) for person in people], "covariate", values)

    def rates(
        self, refits: list[list[Refit]], count: int, rng: np.random.Generator, first_person: int
    ) -> dict[str, np.ndarray]:
        model = self.baseline.model
        estimates = np.array([fit.estimates.get(self.parameter, np.nan) for (fit,) in refits])
        covariates = np.array([self.covariates(first_person + person) for person in range(len(refits))])
        people = _samples(len(refits), count, self.n_studies, rng)
        studies = model.parameters[self.parameter].to_search(estimates)[people]
        found = [
            self._detects(covariates[people, own], studies, sign)
            for own, sign in ((0, self.direction), (1, 0))
        ]
        return {model.name: np.array(found)}

    def _detects(self, covariates: np.ndarray, estimates: np.ndarray, direction: float) -> float:
        """As for a difference, by Spearman's or Pearson's correlation. A failed fit spoils its study."""
        test = many_studies.spearman if self.test == "rank" else many_studies.pearson
        return many_studies.share_significant(test, covariates, estimates, self.alpha, direction)


@dataclass(frozen=True)
class Contest:
    """Does the model that `share` of the people follow beat chance, and reach a pxp of `1 - alpha`?

    The others are spread evenly over the other models. With no effect, all models are equally common.
    """

    populations: list[Population]
    share: float
    alpha: float
    n_studies: ClassVar[int] = 30

    @property
    def n_plays(self) -> int:
        return len(self.populations)

    def pool_size(self, most: int) -> int:
        return max(3 * most // 2, 40)

    def play(self, person: int, number: int, seed: int) -> tuple[int, np.ndarray, int]:
        population = self.populations[number]
        standard = stream(seed, "person", person, population.model.name).standard_normal(
            len(population.centre)
        )
        return number, population.points(standard), number

    def _is_winner(self, gains: np.ndarray) -> np.ndarray:
        if not len(gains):
            return np.zeros(self.n_plays, bool)
        return beats_chance(gains) & (compare_models(gains).pxp >= 1 - self.alpha)

    def rates(
        self, refits: list[list[Refit]], count: int, rng: np.random.Generator, first_person: int
    ) -> dict[str, np.ndarray]:
        """For each model, how often it is declared the winner when it is the common one, and when none is."""
        size = self.n_plays
        pool = held_out_gains(refits).reshape(-1, size, size)

        def wins(shares: np.ndarray) -> np.ndarray:
            people = _samples(len(pool), count, self.n_studies, rng)
            studies = pool[people, rng.choice(size, people.shape, p=shares)]
            scored = (study[~np.isnan(study).any(axis=1)] for study in studies)
            return np.mean([self._is_winner(gains) for gains in scored], axis=0)

        by_chance, rest = wins(np.full(size, 1 / size)), (1 - self.share) / (size - 1)
        return {
            each.model.name: np.array(
                [wins(np.where(np.arange(size) == k, self.share, rest))[k], by_chance[k]]
            )
            for k, each in enumerate(self.populations)
        }


Question = Difference | Association | Contest


def summarise(
    question: Question, pools: list[list[list[Refit]]], count: int, seed: int, cores: int = 1
) -> list[dict[str, object]]:
    """For each model, the rates over all pools with their standard errors."""

    def of_pool(k: int) -> dict[str, np.ndarray]:
        first_person = k * len(pools[k]) // question.n_plays
        return question.rates(pools[k], count, stream(seed, "studies", k, count), first_person)

    # Equal estimates give no p, and so no detection. NumPy's warning about that is of no use.
    with warnings.catch_warnings(action="ignore"), ThreadPoolExecutor(cores) as threads:
        rates = list(threads.map(of_pool, range(len(pools))))
    rows = []
    for model in rates[0]:
        own = np.array([each[model] for each in rates])
        (power, false), errors = own.mean(axis=0), own.std(axis=0, ddof=1) / np.sqrt(len(own))
        rows.append(
            {
                "model": model,
                "participants": count,
                "power": power,
                "power_se": errors[0],
                "false_positive_rate": false,
                "false_positive_se": errors[1],
            }
        )
    return rows
