import numpy as np

# The page's threshold is 0.25 standard deviations. These leave room for this judge's own sample.
NEAR, FAR = 0.35, 0.15


def really(result, rows):
    """The true world's rows at each value, from a seed that the page never uses."""
    name = result.names[result.config.cause - 1]
    changes = [f"{name} = {value}" for value in result.values.tolist()]
    return result.truth.world.sample(rows, changes, seed=987_654)


def judge(result):
    return (judge_pictures if result.config.view == "pictures" else judge_answers)(result)


def judge_answers(result):
    config, table = result.config, result.tables()["answers"]
    watched = result.names[config.effect - 1]
    spread = result.data.baseline[watched].std()
    real = np.array(
        [each[watched].mean() for each in really(result, 20_000)[0].conditions.values()]
    )
    doing, seeing = (abs(table[name] - real).max() / spread for name in ("doing", "seeing"))
    width = (table["high"] - table["low"]).max() / spread
    hidden = config.challenge and not config.revealed
    findings = {
        ("neutral", "same_variable"): config.cause == config.effect,
        ("neutral", "open"): hidden and width > 0.7,
        ("neutral", "settled"): hidden and width < 0.8,
        ("neutral", "unsure"): not hidden and width > 0.7,
        ("bad", "missed"): not hidden and doing > FAR,
        ("good", "agree"): not hidden and max(doing, seeing) < NEAR,
        ("good", "disagree"): not hidden and doing < NEAR and seeing > FAR,
        ("good", "wrong_size"): not hidden and doing < NEAR and seeing > FAR,
    }
    rise, quoted = (real[-1] - real[0]) / spread, []
    says_what_happens = result.verdict.finding in {"unsure", "missed", "agree", "disagree"}
    if says_what_happens and abs(rise) > NEAR:
        quoted = [f"{'raises' if rise > 0 else 'lowers'} {watched.replace('_', ' ')}"]
    return findings, quoted


def judge_pictures(result):
    real = np.array([each.mean() for each in really(result, 2_000)[0].conditions.values()])
    # A standard deviation of a latent adds a quarter of the full light.
    errors = {name: 4 * abs(each - real).max() for name, each in result.pictures.items()}
    doing, identified = errors.get("doing", np.nan), result.model.latents.identified.all()
    return {
        ("bad", "unidentified"): not identified,
        ("bad", "missed"): identified and doing > FAR,
        ("good", "follows"): identified and doing < NEAR and errors["edited"] > FAR,
        ("good", "alone"): identified and doing < NEAR and errors["edited"] < NEAR,
    }, []
