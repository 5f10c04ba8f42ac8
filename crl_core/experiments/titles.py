"""What the results' numbers are called on an axis. A unit or a meaning follows in brackets."""

TITLES = {
    "mcc": "MCC (0 to 100)",
    "mcc_before": "MCC before alignment (0 to 100)",
    "r2": "Affine R²",
    "recovered": "Latents recovered",
    "identified": "Codes claimed",
    "pinned": "Codes pinned",
    "converged": "Converged (1 if so)",
    "gap": "Support gap",
    "gap_before": "Support gap before the intervention",
    "support_gap": "Support gap of the codes",
    "shd": "SHD (wrong pairs)",
    "shd_before_episodes": "SHD before any change (wrong pairs)",
    "exact": "Exact graph (1 if so)",
    "confirmed": "Arrows confirmed",
    "wrongly_confirmed": "Arrows wrongly confirmed",
    "hidden_causes": "Hidden causes suspected",
    "causal_share": "Episodes that A→B wins (%)",
    "lead": "Lead of A→B (nats per row, over the race)",
    "starting_gap": "Starting gap (nats)",
    "gap_closed": "Gap closed (%)",
    "examples_causal": "Examples that A→B needs",
    "examples_anticausal": "Examples that B→A needs",
    "distance_causal": "Squared distance for A→B",
    "distance_anticausal": "Squared distance for B→A",
    "belief": "Belief in the causal direction",
    "angle_error": "Angle error (degrees)",
}


def title(number: str, *, unit: bool = True) -> str:
    """
    >>> title("mcc", unit=False), title("two_way_edges")
    ('MCC', 'Two way edges')
    """
    full = TITLES.get(number) or number.replace("_", " ").capitalize()
    return full if unit else full.partition(" (")[0]


def figure(value: float) -> str:
    """
    >>> [*map(figure, [99.96, 99.94, 3.0, 0.012345, 1234.6, 2e-9])]
    ['100', '99.9', '3', '0.0123', '1,235', '2e-09']
    """
    return f"{value:z,.0f}" if abs(value) >= 100 else f"{value:z.3g}"
