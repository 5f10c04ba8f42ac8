"""What the two stages found on /identify, and the verdict on it."""

from dataclasses import dataclass, replace
from itertools import islice
from typing import Self

import numpy as np
import pandas as pd

from crl_core.configs.identify import IdentifyConfig
from crl_core.evaluation.box_size import why_wrong
from crl_core.evaluation.latent_recovery import Alignment, LatentRecovery
from crl_core.evaluation.result import Tables, Verdict, stacked, tidy
from crl_core.evaluation.scores import AFFINE
from crl_core.evaluation.wording import advice, rounded_against
from crl_core.experiments.identify import verdicts
from crl_core.experiments.world_sources import Traits
from crl_core.formatting import counted
from crl_core.learners.latents.autoencoder.polynomial import Training
from crl_core.learners.latents.methods import METHODS, Method
from crl_core.worlds.decoders import DECODER_TYPES
from crl_core.worlds.scm import UNPROMISED
from crl_core.worlds.trial_sample import InterventionEffect


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class IdentifyResult(LatentRecovery):
    config: IdentifyConfig
    training: Training
    by_count: list[Alignment]  # with 0, 1, … d do-interventions
    support_gap: float | None  # of the aligned codes' worst pair, if aligned by support
    box_ratio: float | None  # likewise; see `box_ratio`
    epochs_ran_out: bool
    traits: Traits
    changes: list[InterventionEffect]

    @property
    def before(self) -> Alignment:
        return self.by_count[0]

    @property
    def monomials(self) -> int:
        """How many the true decoder has."""
        return DECODER_TYPES[self.config.decoder].monomials(self.codes, self.config.degree)

    def with_interventions(self, count: int) -> Self:
        """The same autoencoder, aligned by the first `count` interventions alone."""
        after, model = self.by_count[count], self.model
        if model is not None:
            model = replace(model, seen=model.seen[: 1 + count], axes=after.axes)
        shown = dict(islice(self.intervened.items(), count))
        return replace(
            self,
            interventions=self.interventions[:count],
            after=after,
            model=model,
            intervened=shown,
            targets=self.targets[:count],
        )

    def numbers(self) -> dict[str, float]:
        return (
            super().numbers()
            | {
                "mcc_before": self.before.mcc,
                "pinned": int(self.after.pinned.sum()),
                "reconstruction_error": self.training.error,
                "converged": int(self.training.converged),
            }
            | ({} if self.support_gap is None else {"support_gap": self.support_gap})
        )

    def _tables(self) -> Tables:
        losses = {
            str(start + 1): tidy(curve, "loss", **{self.training.unit.lower(): range(len(curve))})
            for start, curve in enumerate(self.training.curves)
        }
        tables = super()._tables() | {
            "correlations_before": self.before.tables(self.names)["correlations"],
            "training": stacked(losses, "start").astype({"start": int}),
        }
        if self.config.align != "support":
            counts = range(len(self.by_count))
            matched = [alignment.matched for alignment in self.by_count]
            pinned = [alignment.pinned[alignment.matches] for alignment in self.by_count]
            tables["mcc_by_count"] = pd.DataFrame(
                {"interventions": counts, "mcc": [alignment.mcc for alignment in self.by_count]}
            )
            tables["matching_by_count"] = tidy(
                matched, "correlation", interventions=counts, latent=self.names
            ).assign(pinned=np.ravel(pinned))
        return tables

    @property
    def verdict(self) -> Verdict:
        head, flaw = self._head, self._stage_one_flaw
        if not self.training.converged:
            error = f"it leaves {self.training.error:.2%} of the held-out variance unexplained"
            if self._method.is_paper_recipe and self.epochs_ran_out:
                flaw = f"It ended after {counted(self.config.epochs, 'epoch')}. {flaw}"
            if self.config.observation_dim == self.codes:
                error = "with as many codes as columns, reconstruction proves nothing"
            text = f"{head} **Training has not converged:** {error}. {flaw}"
            return Verdict("bad", "not_converged", text)
        if self.after.recovered < self.codes and self.r2 < AFFINE:
            bent = (
                "The code is not an affine image of the latents (R² = "
                f"{rounded_against(self.r2, AFFINE):z.2f})."
            )
            return Verdict("bad", "not_affine", f"{head} {bent} {flaw}")
        if self.config.own_lines and self.config.align != "support":
            return verdicts.verdict_on(self, head, flaw)
        if self.config.align == "perfect":
            return self._on_perfect_interventions
        return self._on_supports if self.config.align == "support" else self._on_do_interventions

    @property
    def _head(self) -> str:
        return self.after.headline(self.names)

    @property
    def _method(self) -> Method:
        return METHODS[self.config.method]

    @property
    def _stage_one_flaw(self) -> str:
        """The assumption of affine identification that these settings break, if any."""
        config = self.config
        if flaw := self.traits.fill_flaw:
            return flaw
        if not DECODER_TYPES[config.decoder].polynomial:
            return "The true decoder is not a polynomial, so the code is only roughly affine."
        if config.learned_degree < config.degree:
            return "The learned degree is below the true one, so no decoder of that degree fits."
        if config.observation_dim < self.monomials - 1:
            return (
                f"There are only n = {config.observation_dim} observed columns for q = "
                f"{self.monomials} monomials, so the decoder lacks full rank."
            )
        if not self._method.polynomial_decoder:
            return "An MLP decoder can undo a bent code, so nothing forces the code to be affine."
        if self.training.dim < self.codes:
            return f"The observations show only {self.training.dim} of the latents."
        if self.training.degree > config.degree:
            return "The learned degree is above the true one, so the decoder can undo a bent code."
        if config.decoder == "one_power" and config.degree > 1:
            return (
                "Only one latent has a pure power in the decoder, so a code such as z₂ + z₁² "
                "reconstructs just as well."
            )
        if config.noise:
            return "The theorem assumes no observation noise, and here the noise blurs the code."
        if self._method.is_paper_recipe and self.training.converged:
            return "Adam ends near the exact fit that the theorem assumes, not at it."
        return ""

    @property
    def _on_do_interventions(self) -> Verdict:
        after, dim, head = self.after, self.codes, self._head
        count, flaw = self.config.interventions, self._stage_one_flaw
        if after.recovered == dim == count:
            return Verdict(
                "good",
                "recovered",
                f"{head} Each do-intervention flattens the cloud along one direction, and that "
                "direction is a latent.",
            )
        if after.recovered < count:
            regresses = self._method.is_paper_recipe and self._method.polynomial_decoder
            if regresses and self.r2 > 0.995 and not self.config.noise:
                flaw = (
                    f"The code is affine (R² = {self.r2:.3f}), so it is the regression to a "
                    "constant that missed."
                )
            pins = f"The interventions pinned {after.pinned.sum()} codes, but not cleanly."
            pins = pins if after.pinned.any() else "No intervention pinned a code."
            return Verdict("bad", "badly_pinned", f"{head} {pins} {flaw}")
        free = after.recovered - count
        luck = f" {free} came out without one, which the theorem does not promise." if free else ""
        rest = ""
        if after.recovered < dim:
            rest = f" The {'other codes' if after.recovered else 'codes'} are still mixtures."
        pins = f"An intervention pins {count} of them." if count else "No intervention pins any."
        return Verdict("neutral", "partly_pinned", f"{head} {pins}{luck}{rest}")

    @property
    def _on_perfect_interventions(self) -> Verdict:
        after, head, count = self.after, self._head, self.config.interventions
        missed = np.flatnonzero(after.matched[:count] < after.threshold)
        if not len(missed):
            how = (
                "Each intervention leaves a spread, but in these axes it changes just one "
                "mechanism."
            )
            if count == self.codes:
                return Verdict("good", "recovered", f"{head} {how}")
            rest = (
                f"{self.codes - count} of the latents have no intervention, so nothing is "
                "promised for them."
            )
            return Verdict("neutral", "partly_pinned", f"{head} {how if count else ''} {rest}")
        if (
            self.config.soft
            and self.true_graph[:, missed].sum(axis=0).all()
            and after.identified[:count].all()
        ):
            return Verdict(
                "bad",
                "noises_found",
                f"{head} A soft intervention leaves a latent tied to its parents, so the method "
                "returns its noise. The data look just like a world of independent latents, and "
                "every check passes.",
            )
        failed = sum(not check.held for check in after.checks)
        own = (
            f"Of the learner's own {len(after.checks)} checks, {failed} "
            f"{'fails' if failed == 1 else 'fail'}."
        )
        if not self.traits.linear:
            needs = "The method assumes linear mechanisms; set SCM type to a linear one."
            if self.config.own:
                needs = "The method assumes linear mechanisms, each with a noise of its own."
            return Verdict("bad", "not_linear", f"{head} {needs} {own}")
        if failed:
            return Verdict("bad", "check_failed", f"{head} {own}")
        weakest = rounded_against(after.matched[:count].min(), after.threshold, 3)
        return Verdict(
            "bad", "inexact", f"{head} The weakest target correlates {weakest:.3f} with its code."
        )

    @property
    def _on_supports(self) -> Verdict:
        head, every = self._head, self.after.recovered == self.codes
        gap = f"The largest support gap between two codes is {self.support_gap:.2f}."
        if broken := self.traits.support_flaw:
            needs = f"The theorem asks for bounded, independent supports, and here {broken}."
            luck = f" {UNPROMISED}" if every else ""
            return Verdict(
                "neutral" if every else "bad", "unsuited_supports", f"{head} {needs}{luck} {gap}"
            )
        if every:
            return Verdict(
                "good",
                "recovered",
                f"{head} The supports are independent, so the smallest box around the codes has "
                f"the latents as its sides. {gap}",
            )
        assert self.box_ratio is not None
        finding, why = why_wrong(self.box_ratio)
        text = f"{head} {why} {gap} {self._stage_one_flaw}".rstrip()
        return Verdict("bad", finding, text + advice(self.config, "rows"))
