"""What charts, tables and sentences call each of a result's numbers."""

import re

# A name of at most 40 letters, which fits a phone, and then any unit or symbol in brackets.
TITLES = {
    # Latents
    "mcc": "Match with the true latents (MCC: mean correlation, %)",
    "mcc_before": "Match before unmixing the code (MCC: mean correlation, %)",
    "rank_mcc": "Match of ranks with the true latents (rank MCC, %)",
    "r2": "Linear fit between code and latents (R²)",
    "r2_at_start": "Linear fit before training (R²)",
    "steps": "Number of training steps",
    "recovered": "Number of latents recovered",
    "identified": "Number of codes identified",
    "pinned": "Number of codes found by intervention",
    "converged": "Convergence of training (1 is yes, 0 is no)",
    "reconstruction_error": "Reconstruction error (share of variance)",
    "degree_needed": "Degree that the decoder needs",
    "weakest_correlation": "Worst match of a code to its latent (correlation)",
    "crosstalk": "Response to the wrong latents (share, 0 to 1)",
    "gap": "Empty corner among the latents (support gap)",
    "gap_before": "Empty corner before the intervention (support gap)",
    "support_gap": "Empty corner among the codes (support gap)",
    "overlap": "Overlap between two groups of codes",
    "partners": "Number of codes separated from the first",
    # Graphs
    "shd": "Number of wrong arrows (SHD)",
    "shd_before_episodes": "Error in the graph before interventions (SHD)",
    "exact": "Recovery of the whole graph (1 is yes, 0 is no)",
    "two_way_edges": "Number of arrows that point both ways",
    "confirmed": "Number of arrows confirmed",
    "wrongly_confirmed": "Number of wrong arrows confirmed",
    "hidden_causes": "Number of suspected confounders",
    "gradient_size": "Size of the exact gradient",
    "bias_fewest": "Gradient's bias with the fewest samples",
    "bias_most": "Gradient's bias with the most samples",
    "variance_fewest": "Gradient's variance, fewest samples",
    "variance_most": "Gradient's variance, most samples",
    # The two models of a pair of variables
    "causal_share": "Share of races that A→B wins (%)",
    "lead": "Lead of A→B over B→A (nats per row)",
    "starting_gap": "Loss caused by the intervention (nats)",
    "gap_closed": "Share of that loss made up (%)",
    "examples_causal": "Number of examples that A→B needs",
    "examples_anticausal": "Number of examples that B→A needs",
    "distance_causal": "Parameter change that A→B needs (squared distance)",
    "distance_anticausal": "Parameter change that B→A needs (squared distance)",
    "regret_causal": "Loss of z₁→z₂ while it adapts (nats)",
    "regret_anticausal": "Loss of z₂→z₁ while it adapts (nats)",
    "belief": "Belief in the causal direction (0 to 1)",
    "lowest_belief": "Lowest belief in the causal direction (0 to 1)",
    "highest_belief": "Highest belief in the causal direction (0 to 1)",
    "moved_causal": "Number of probabilities changed in A→B",
    "moved_anticausal": "Number of probabilities changed in B→A",
    "moving_causal": "Number of parameters that A→B updates",
    "moving_anticausal": "Number of parameters that B→A updates",
    "gradient_a": "Size of the gradient for P(A)",
    "gradient_b_given_a": "Size of the gradient for P(B|A)",
    "gradient_b": "Size of the gradient for P(B)",
    "gradient_a_given_b": "Size of the gradient for P(A|B)",
    "largest_difference": "Largest difference between the two fits (nats)",
    "lower_entropy": "Share of causes with the lower entropy (%)",
    # The rotation
    "angle_error": "Error in the encoder's angle (degrees)",
    "encoder_angle": "Angle that the encoder found (degrees)",
    "depth": "Effect of the angle on the loss (nats)",
    "depth_unchanged": "Effect of the angle with no intervention (nats)",
    # Predictions of an intervention
    "doing_error": "Largest error of the causal model (standard deviations)",
    "seeing_error": "Largest error of the regression (standard deviations)",
    "edited_error": "Largest error from editing one code (standard deviations)",
    "interval_width": "Greatest width of the 95% interval (standard deviations)",
    "doing_slope": "Slope that the causal model predicts",
    "seeing_slope": "Slope of the regression",
    "real_slope": "True slope under the intervention",
    "set_to": "Value that the variable is set to",
    "doing": "Average that the causal model predicts",
    "seeing": "Average that the regression expects",
    "real": "True average under the intervention",
    "low": "Lower end of the 95% interval",
    "high": "Upper end of the 95% interval",
}
# /identify's view of approximate decoders has these numbers for each degree that it learns.
_BY_DEGREE = re.compile(r"(r2|nonlinear)_degree_(\d+)_(smallest|largest)")


def known_title(number: str) -> str | None:
    """None for a number that no page has, such as a column that a user added to a sweep."""
    if found := _BY_DEGREE.fullmatch(number):
        measure, degree, end = found.groups()
        where = f"degree {degree}, {end} range"
        return f"Linear fit: {where} (R²)" if measure == "r2" else f"Curvature: {where}"
    # A sweep adds this suffix to a number that has the name of a varied setting.
    return TITLES.get(number.removesuffix("_found"))


def title(number: str, *, unit: bool = True) -> str:
    """
    >>> title("shd"), title("shd", unit=False), title("my_score")
    ('Number of wrong arrows (SHD)', 'Number of wrong arrows', 'My score')
    """
    full = known_title(number) or number.replace("_", " ").capitalize()
    return full if unit else full.partition(" (")[0]
