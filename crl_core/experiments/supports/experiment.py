"""What an intervention does to the shape of the data, and what a learner can make of that."""

from functools import cached_property

import numpy as np

from crl_core.configs.supports import SupportsConfig
from crl_core.data.arrays import Array, random_stream
from crl_core.data.dataset import Dataset
from crl_core.experiments import streams
from crl_core.experiments.base import Experiment, serves
from crl_core.experiments.box_size import box_ratio
from crl_core.experiments.identify.experiment import too_many_monomials
from crl_core.experiments.recovery import Alignment, Sample
from crl_core.experiments.supports.result import Blocks, Cloud, Supports
from crl_core.experiments.supports.unmixing import Unmixing, tabulate
from crl_core.experiments.supports.verdicts import MORE_ROWS, chance_gap
from crl_core.learners.catalogue import Hints
from crl_core.learners.latents.geometry import outline, support_gap
from crl_core.learners.latents.learn import learn_latents
from crl_core.learners.latents.sizes import MAX_MONOMIALS
from crl_core.polynomials import monomial_count
from crl_core.scoring import block_overlap, mixing_shares
from crl_core.worlds.scm import SCM_TYPES, non_descendants
from crl_core.worlds.world import Draw, Truth, World

SHOWN_ROWS = 500


@serves(SupportsConfig)
class Explore(Experiment[SupportsConfig]):
    own, tasks = "fast", ("latents",)

    def simulate(self) -> tuple[Dataset, Truth]:
        conditions = {"intervention": self._draw(streams.INTERVENED)} if self._change else {}
        return self.world.bundle(self._draw(streams.TRAIN, changed=False), conditions)

    def held_out(self, world: World) -> Draw:
        return self._draw(streams.TEST, changed=False)

    def hints(self) -> Hints:
        """How many independent partners to ask for is the one thing told about the graph."""
        config = self.config
        redrawn = "block" if self._partners else "none"
        return {
            "latent_dim": config.latent_dim,
            "degree": config.degree,
            "align": {"do": "do", "none": "support"}.get(config.intervention, redrawn),
            "partners": max(self._partners, 1),
            "seed": config.seed,
        }

    def conflict(self) -> str | None:
        config = self.config
        return too_many_monomials(
            config.latent_dim, config.degree, MAX_MONOMIALS
        ) or streams.too_many_values(4 * config.rows, self._columns)

    def seconds(self) -> float:
        config = self.config
        fit = 0.05 + 5e-5 * monomial_count(config.latent_dim, config.degree) ** 2
        search = config.latent_dim**2 * (0.035 if self._redrawn else 0.005)
        return fit + search * max(config.rows / 4_000, 1)

    def start(self) -> Supports:
        pair, changed, (data, truth) = self.config.pair, bool(self._change), self.simulate()
        model = learn_latents(data, **self.hints())
        fresh = [self.held_out(self.world), *([self._draw(streams.SHOWN)] if changed else [])]
        samples = [Sample(rows.latents, model.white(rows.observed)) for rows in fresh]
        test, first = samples[0], slice(SHOWN_ROWS)
        alignment = Alignment.of(test, model)
        axes = alignment.view(test, pair)
        projection = _open_projection(fresh[0].observed[first], test.codes[first] @ axes)
        shown = [outline(rows.latents[:, pair], SHOWN_ROWS) for rows in fresh]
        clouds = [
            Cloud(
                rows.latents[kept][:, pair],
                rows.observed[kept] @ projection,
                sample.codes[kept] @ axes,
            )
            for sample, rows, kept in zip(samples, fresh, shown, strict=True)
        ]
        gap = support_gap(clouds[-1].latents)
        is_open = round(gap.distance, 2) > chance_gap(self.config.rows)
        return Supports(
            **self.about(self.world),
            model=model,
            names=self.world.names,
            true_graph=self.world.adjacency,
            interventions=[self._change] if changed else [],
            converged=model.converged,
            observed=clouds[0],
            intervened=clouds[1] if changed else None,
            gap_before=support_gap(clouds[0].latents) if changed else gap,
            gap=gap,
            gap_with_more_rows=self._gap_with_more_rows() if is_open else None,
            box_ratio=box_ratio(model.encode(data.baseline), truth.latents),
            alignment=alignment,
            blocks=self._blocks(model.unmixing, *samples) if self._partners else None,
            unmixing=self._unmixing(*samples) if self.config.view == "unmix" else None,
        )

    def _gap_with_more_rows(self) -> float:
        rows = min(MORE_ROWS * self.config.rows, 10**7)
        world, rng = World(self.world.equations), random_stream(self.config.seed, streams.TEST, 1)
        return support_gap(
            world.draw(rows, rng, self._change).latents[:, self.config.pair]
        ).distance

    def _blocks(self, unmixing: Array, test: Sample, moved: Sample) -> Blocks:
        target, partners = self.config.target - 1, self._partners
        apart = non_descendants(self.world.adjacency, target)
        shares = mixing_shares(test.codes @ unmixing.T, test.latents)
        predicted = np.ones(shares.shape, bool)
        predicted[0, apart] = False
        predicted[1 : partners + 1] = ~predicted[0]
        codes = moved.codes @ unmixing.T
        gap = max(support_gap(codes[:, [0, k]]).distance for k in range(1, partners + 1))
        true_gap = max(support_gap(moved.latents[:, [target, k]]).distance for k in apart)
        return Blocks(shares, partners, block_overlap(shares, partners), predicted, gap, true_gap)

    @cached_property
    def world(self) -> World:
        config, rng = self.config, random_stream(self.config.seed, streams.GRAPH)
        equations = SCM_TYPES[config.scm].equations(config.latent_dim, rng)
        return World(
            equations, degree=config.degree, observation_dim=self._columns, seed=config.seed
        )

    @property
    def _columns(self) -> int:
        return monomial_count(self.config.latent_dim, self.config.degree) + 10

    @property
    def _redrawn(self) -> bool:
        return self.config.intervention in {"perfect", "imperfect"}

    @property
    def _strength(self) -> float:
        return self.config.strength if self.config.intervention == "imperfect" else 1

    @property
    def _change(self) -> str:
        """The intervention's equation."""
        config = self.config
        if self._redrawn:
            return SCM_TYPES[config.scm].redraw(config.target - 1, self._strength)
        return f"z{config.target} = {config.value}" if config.intervention == "do" else ""

    @property
    def _partners(self) -> int:
        return len(non_descendants(self.world.adjacency, self.config.target - 1)) * self._redrawn

    def _draw(self, purpose: int, *, changed: bool = True) -> Draw:
        rows, rng = self.config.rows, random_stream(self.config.seed, purpose)
        if changed and self._redrawn:
            return streams.redraw(
                self.world, rows, rng, self._change, tosses_coins=self._strength < 1
            )
        return streams.draw(self.world, rows, rng, self._change if changed else ())

    def _unmixing(self, test: Sample, moved: Sample | None = None) -> Unmixing:
        """With more than two latents, the user is handed the plane that holds the pair."""
        config = self.config
        centred = test.codes - test.codes.mean(axis=0)
        plane = np.linalg.lstsq(centred, test.latents[:, config.pair])[0]
        rng = random_stream(config.seed, streams.LEARNER)
        return tabulate(
            plane, test, moved, config.pair, pinned=config.intervention == "do", rng=rng
        )


def _open_projection(x: Array, codes: Array) -> Array:
    """`(columns, 3)`. Principal axes alone fold the surface onto itself, so codes are mixed in."""
    centred = x - x.mean(axis=0)
    _, sizes, directions = np.linalg.svd(centred, full_matrices=False)
    principal = directions[:3].T * np.sqrt(len(x)) / sizes[0]
    flat = np.linalg.lstsq(centred, codes - codes.mean(axis=0), rcond=1e-9)[0]
    return np.column_stack([flat + 0.4 * principal[:, 1:], principal[:, 0]])
