"""The three stages of learning from stored experience. Each gives a function that takes one step."""

from collections.abc import Callable

import jax
import numpy as np

from cogmaps.neural.environments import Interface
from cogmaps.neural.layers import Weights, annealed, new_key, new_optimiser
from cogmaps.neural.training_run import finite
from cogmaps.neural.world_model.agent import WorldModel, new_networks
from cogmaps.neural.world_model.controller import Dreams, DreamWorld, Evolution, dream
from cogmaps.neural.world_model.curiosity import find_landmarks
from cogmaps.neural.world_model.experience import Experience
from cogmaps.neural.world_model.memory import Sequences, as_target, from_target, recall, update_memory
from cogmaps.neural.world_model.offers import fit_offers
from cogmaps.neural.world_model.settings import WorldModelSettings
from cogmaps.neural.world_model.vision import picture, see, standardising_vision, update_vision

# Takes the fraction of the stage that is done, and gives the loss or the dreamed return.
TrainingStep = Callable[[float], float]
_FRAMES_AT_ONCE = 256
_SEQUENCES_FOR_WHITENING = 256


class WorldModelTrainer:
    def __init__(self, interface: Interface, settings: WorldModelSettings, rng: np.random.Generator) -> None:
        self.interface, self.settings, self.rng = interface, settings, rng
        self.experience = Experience.empty(interface)
        self.networks = new_networks(rng, interface, settings)
        self.optimisers = {part: new_optimiser(self.networks[part]) for part in ("vision", "memory")}

    @property
    def agent(self) -> WorldModel:
        return WorldModel(jax.device_put(self.networks), self.interface)

    def fit_model(self, rounds: int = 1) -> None:
        """Train vision and then memory, for `rounds` times the settings' updates."""
        if not self.interface.has_measurements:
            _run(self.vision_stage(), rounds * self.settings.vision_updates)
        _run(self.memory_stage(), rounds * self.settings.memory_updates)

    def fit_new_controller(self) -> None:
        self.forget_controller()
        _run(self.controller_stage(), self.settings.generations)

    def forget_controller(self) -> None:
        self.networks["controller"] = np.zeros_like(self.networks["controller"])

    def vision_stage(self) -> TrainingStep:
        frames, settings = self.experience.frames, self.settings
        background = (frames.mean(axis=0) / (255 if self.interface.kind == "frame" else 1)).astype(np.float32)

        def step(fraction: float) -> float:
            self.networks["vision"], self.optimisers["vision"], loss = update_vision(
                self.networks["vision"],
                self.optimisers["vision"],
                frames[self.rng.integers(len(frames), size=settings.batch_size)],
                background,
                settings.salience,
                self.rng.standard_normal((settings.batch_size, settings.latent_size), np.float32),
                annealed(settings.learning_rate, fraction),
            )
            return float(loss)

        return step

    def memory_stage(self) -> TrainingStep:
        if self.interface.has_measurements:
            self.networks["vision"] = standardising_vision(self.experience.frames, self.experience.has_step)
        settings, draw_sequences = self.settings, self._sequence_source()

        def step(fraction: float) -> float:
            self.networks["memory"], self.optimisers["memory"], loss = update_memory(
                self.networks["memory"],
                self.optimisers["memory"],
                draw_sequences(settings.batch_size),
                annealed(settings.learning_rate, fraction),
            )
            return float(loss)

        return step

    def controller_stage(self, curiosity: float = 0.0) -> TrainingStep:
        """Evolve for dreamed reward plus `curiosity` times the rarity of the places reached."""
        settings, scale, draw_sequences = self.settings, self._reward_scale(), self._sequence_source()
        sample = draw_sequences(_SEQUENCES_FOR_WHITENING)
        following = from_target(sample.codes, sample.targets, self._usual_change)
        inputs = np.concatenate([following, recall(self.networks["memory"], sample)], axis=-1)
        evolution = Evolution(
            self.networks["controller"],
            inputs[sample.mask],
            settings.mutation_sd,
            settings.population,
            self.rng,
        )
        world = self._dream_world(self.rng)
        if curiosity:
            world = world._replace(landmarks=find_landmarks(self.codes(self.experience.frames)[0], curiosity))
        _, lengths = self.experience.sequences(settings.dream_steps or settings.sequence_steps)

        def step(_: float) -> float:
            controllers, first_codes = evolution.propose(), draw_sequences(settings.dreams).codes[0]
            dreams = self._dream(world, controllers, first_codes, int(lengths.max()), self.rng)
            evolution.select(dreams.scores)
            self.networks["controller"] = evolution.controller
            return scale * float(dreams.returns.mean())

        return step

    @property
    def _usual_change(self) -> np.ndarray | None:
        return self.networks["vision"].get("usual_change")

    def _dream_world(self, rng: np.random.Generator) -> DreamWorld:
        return DreamWorld(self.networks["memory"], self._usual_change, self._offers(rng))

    def _offers(self, rng: np.random.Generator) -> Weights | None:
        """What tells the dream which actions are legal; None if all always were."""
        experience = self.experience
        if experience.legal.all():
            return None
        means, sds = self.codes(experience.frames[experience.has_step])
        return fit_offers(rng, means, sds, experience.legal[experience.has_step])

    def _sequence_source(self) -> Callable[[int], Sequences]:
        experience = self.experience
        means, sds = self.codes(experience.frames)
        rewards = experience.rewards / self._reward_scale()
        starts, lengths = experience.sequences(self.settings.sequence_steps)
        times = np.arange(lengths.max() + 1)[:, None]

        def draw(size: int) -> Sequences:
            chosen = self.rng.integers(len(starts), size=size)
            rows = starts[chosen] + np.minimum(times, lengths[chosen])
            codes = means[rows] + sds[rows] * self.rng.standard_normal(means[rows].shape, np.float32)
            return Sequences(
                codes=codes[:-1],
                targets=as_target(codes[:-1], codes[1:], self._usual_change),
                actions=experience.actions[rows[:-1]],
                rewards=rewards[rows[:-1]],
                terminated=experience.terminated[rows[:-1]],
                mask=times[:-1] < lengths[chosen],
            )

        return draw

    def codes(self, frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean and standard deviation of each frame's code."""
        # Batches of one size, padded with repeats, are compiled only once.
        batches = np.resize(np.arange(len(frames)), (-(-len(frames) // _FRAMES_AT_ONCE), _FRAMES_AT_ONCE))
        both = np.concatenate([see(self.networks["vision"], frames[rows]) for rows in batches], axis=1)
        return both[0, : len(frames)], both[1, : len(frames)]

    def reconstruct(self, frames: np.ndarray) -> np.ndarray:
        return picture(self.networks["vision"], self.codes(frames)[0], self.interface.shape)

    def dream_films(
        self, first_frames: np.ndarray, n_steps: int, rng: np.random.Generator
    ) -> list[np.ndarray]:
        """The controller's dream from each first frame, until the memory thinks it probably over."""
        first_codes = self.codes(first_frames)[0]
        controllers = self.networks["controller"][None]
        *_, codes, alive = self._dream(self._dream_world(rng), controllers, first_codes, n_steps, rng)
        codes = np.concatenate([first_codes[None], codes])
        return [
            picture(self.networks["vision"], codes[:, i], self.interface.shape)[
                : 1 + (alive[:, i] > 0.5).sum()
            ]
            for i in range(len(first_frames))
        ]

    def _dream(
        self,
        world: DreamWorld,
        controllers: np.ndarray,
        first_codes: np.ndarray,
        n_steps: int,
        rng: np.random.Generator,
    ) -> Dreams:
        dreams = dream(
            world,
            controllers,
            first_codes,
            new_key(rng),
            self.settings.temperature,
            self.settings.discount,
            n_steps=n_steps,
            is_continuous=self.interface.is_continuous,
        )
        return jax.device_get(dreams)

    def _reward_scale(self) -> float:
        """The root mean square reward. The memory predicts in this unit, whatever the environment's."""
        return float(np.sqrt(np.mean(self.experience.rewards[self.experience.has_step] ** 2))) or 1.0


def _run(step: TrainingStep, count: int) -> None:
    for done in range(count):
        finite(step(done / count))
