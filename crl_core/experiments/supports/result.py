"""What /supports found, and the verdict for each of its three views."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from crl_core.configs.supports import SupportsConfig
from crl_core.data.arrays import Array
from crl_core.data.spelling import subscript
from crl_core.experiments.recovery import Alignment
from crl_core.experiments.result import (
    CodeClaims,
    Result,
    Tables,
    Verdict,
    arrows,
    code_names,
    stacked,
    tidy,
)
from crl_core.experiments.supports.unmixing import Unmixing
from crl_core.learners.latents.geometry import SupportGap
from crl_core.scoring import RECOVERED
from crl_core.worlds.scm import SCM_TYPES, UNPROMISED, non_descendants

SEPARATE = 0.03  # the overlap up to which two blocks count as separate
CLOSED = 0.12  # finite samples leave a gap of up to about this even in a full box


@dataclass(frozen=True)
class Cloud:
    """The same rows in three spaces."""

    latents: Array  # the pair's two
    observations: Array  # a linear projection to three dimensions
    codes: Array  # the two that are matched with the pair


@dataclass(frozen=True)
class Blocks:
    shares: Array  # (codes, latents): see `mixing_shares`
    partners: int
    overlap: float

    @property
    def predicted(self) -> Array:
        """Where the theorem allows A to be non-zero, given the latents that code 0 chose."""
        own = self.shares[0] > self.shares[1 : self.partners + 1].max(axis=0)
        allowed = np.ones(self.shares.shape, bool)
        allowed[0], allowed[1 : self.partners + 1] = own, ~own
        return allowed


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Supports(Result):
    config: SupportsConfig
    names: list[str]
    true_graph: Array
    converged: bool
    observed: Cloud
    intervened: Cloud | None
    gap_before: SupportGap
    gap: SupportGap  # under the intervention, if there is one
    alignment: Alignment
    blocks: Blocks | None
    unmixing: Unmixing | None

    def numbers(self) -> dict[str, float]:
        numbers = {
            "mcc": self.alignment.mcc,
            "recovered": self.alignment.recovered,
            "gap_before": self.gap_before.distance,
            "gap": self.gap.distance,
        }
        if self.blocks:
            numbers |= {"overlap": self.blocks.overlap, "partners": self.blocks.partners}
        return numbers

    def _tables(self) -> Tables:
        codes, pair = code_names(len(self.names)), self.config.pair
        columns = [f"latent_{self.names[latent]}" for latent in pair]
        columns += ["projection1", "projection2", "projection3"]
        columns += [codes[self.alignment.matches[latent]] for latent in pair]
        points = {
            name: pd.DataFrame(np.hstack([*vars(cloud).values()]), columns=columns)
            for name, cloud in (("held out", self.observed), ("intervention", self.intervened))
            if cloud
        }
        tables = self.alignment.tables(self.names) | {
            "points": stacked(points, "condition"),
            "true_graph": arrows(self.true_graph, self.names),
        }
        if self.blocks:
            shares = tidy(self.blocks.shares, "share", code=codes, latent=self.names)
            tables["blocks"] = shares.assign(allowed=self.blocks.predicted.ravel())
        if self.unmixing:
            tables["unmixing"] = self.unmixing.table([self.names[latent] for latent in pair])
        return tables

    @property
    def claims(self) -> CodeClaims | None:
        return self.alignment.claims(self.names)

    @property
    def verdict(self) -> Verdict:
        if self.unmixing:
            return self._on_unmixing(self.unmixing)
        return self._on_codes if self.config.view == "blocks" else self._on_shape

    @property
    def _target(self) -> str:
        return subscript("z", self.config.target - 1)

    def _on_pinning(self, text: str) -> Verdict:
        """`text` has a place for the target's correlation with its code."""
        found = self.alignment.matched[self.config.target - 1]
        if found >= RECOVERED:
            return Verdict("good", "pinned", text.format(found))
        return Verdict("bad", "badly_pinned", text.format(found))

    @property
    def _on_shape(self) -> Verdict:
        config, target = self.config, self._target
        before, after = self.gap_before.distance, self.gap.distance
        if config.intervention == "do":
            return self._on_pinning(
                f"**The intervention flattens the support: {target} no longer varies.** The "
                "learner takes the flat direction as a code, which correlates {:.3f} with "
                f"{target}."
            )
        if config.intervention == "none":
            if after <= CLOSED:
                return Verdict(
                    "good",
                    "box_filled",
                    f"**The cloud fills its box: the gap is {after:.2f}.** These two supports are "
                    "independent, whatever the density inside.",
                )
            return Verdict(
                "bad",
                "box_not_filled",
                f"**The cloud leaves part of its box empty: the gap is {after:.2f}.** These "
                "supports depend on each other, so the smallest box need not be the latents'. This "
                f"time it gives MCC {self.alignment.mcc:.1f}.",
            )
        change = f"the gap goes from {before:.2f} to {after:.2f}"
        if after <= CLOSED:
            freed = (
                f"The intervention has freed the range of {target}."
                if before > CLOSED
                else "These two supports were independent already."
            )
            return Verdict("good", "box_filled", f"**The cloud fills its box: {change}.** {freed}")
        other = sum(config.pair) - (config.target - 1)
        if other not in non_descendants(self.true_graph, config.target - 1):
            why = f"An intervention frees {target} from its parents, not from its descendants."
        else:
            why = "Too few rows reach the corners; raise the strength or the number of rows."
        return Verdict("bad", "box_not_filled", f"**The box stays partly empty: {change}.** {why}")

    @property
    def _on_codes(self) -> Verdict:
        if not self.converged:
            return Verdict(
                "bad",
                "not_converged",
                "**The autoencoder has not converged**, so its code need not be affine. Try a new "
                "world or a lower degree.",
            )
        if self.config.intervention == "do":
            return self._on_pinning(
                f"**Code ẑ₁ correlates {{:.3f}} with {self._target}.** One do-intervention "
                "identifies its target, and promises nothing for the other codes."
            )
        if self.config.intervention == "none":
            return self._on_supports_alone
        if self.blocks is None:
            return Verdict(
                "bad",
                "no_partners",
                "**Nothing is identified beyond an affine mix.** Every other latent descends from "
                f"{self._target}, so the intervention frees it from none.",
            )
        return self._on_blocks(self.blocks)

    @property
    def _on_supports_alone(self) -> Verdict:
        dim, recovered = len(self.names), self.alignment.recovered
        head = (
            f"**{recovered} of {dim} latents recovered from the supports alone** (MCC "
            f"{self.alignment.mcc:.1f})."
        )
        if flaw := SCM_TYPES[self.config.scm].support_flaw:
            luck = f" {UNPROMISED}" if recovered == dim else ""
            needs = f"The method needs independent supports, but here {flaw}.{luck}"
            return Verdict("neutral" if luck else "bad", "unsuited_supports", f"{head} {needs}")
        if recovered < dim:
            return Verdict(
                "bad", "wrong_box", f"{head} Too few rows reach the corners of the true box."
            )
        sides = "The smallest box around the cloud has the latents as its sides."
        return Verdict("good", "recovered", f"{head} {sides}")

    def _on_blocks(self, blocks: Blocks) -> Verdict:
        dim, partners, additive = len(self.names), blocks.partners, self.config.scm == "additive"
        head = (
            f"Code ẑ₁ and its {partners} independent {'partner' if partners == 1 else 'partners'} "
            f"overlap by {blocks.overlap:.3f}"
        )
        if blocks.overlap > SEPARATE:
            why = "Too few rows reach the corners, or the search stuck in a local minimum."
            if additive:
                why = (
                    "With additive noise, the noises have independent supports too: a "
                    "counterexample to the theorem as it is stated."
                )
            return Verdict(
                "bad", "blocks_overlap", f"**{head}, so the blocks are not separate.** {why}"
            )
        text, own = f"**{head}: they use separate latents.**", int(blocks.shares[0].argmax())
        if partners == dim - 1:
            text += (
                f" With d − 1 partners it is a single latent: {subscript('z', own)}, at "
                f"correlation {self.alignment.correlation[0, own]:.3f}."
            )
        if additive and dim > 2:
            text += (
                " With additive noise that is luck: other answers fill the corners just as well."
            )
        return Verdict("good", "blocks_separate", text)

    def _on_unmixing(self, unmixing: Unmixing) -> Verdict:
        if unmixing.spreads is not None:
            return Verdict(
                "neutral",
                "turn_one_axis",
                "**Turn axis 1 until the intervened points stand on one vertical line.** Their "
                f"spread can fall from {unmixing.spreads[0]:.2f} to {unmixing.spreads.min():.2f}. "
                "Nothing pins axis 2.",
            )
        outcome = "has the latents as its sides"
        if (worst := unmixing.weakest_when_solved) < RECOVERED:
            outcome = (
                f"misses the latents (correlation {worst:.2f}), because these two supports are not "
                "independent"
            )
        cloud = "intervened" if self.intervened else "observed"
        return Verdict(
            "neutral",
            "turn_both_axes",
            f"**Turn both axes until the {cloud} cloud fills its box.** Here the smallest box "
            f"{outcome}.",
        )
