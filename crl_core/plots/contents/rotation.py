"""What /rotation shows."""

from collections.abc import Iterator

from crl_core.experiments.rotation import RotationResult
from crl_core.plots import rotation
from crl_core.plots.page_items import (
    Item,
    Paragraph,
    Row,
    Section,
    contents,
)


@contents.register
def _rotation(result: RotationResult) -> Iterator[Item]:
    angle = result.config.decoder_angle
    main = {"turning": rotation.turning(result), "landscape": rotation.landscape(result)}
    yield Row(main, in_notebook=["landscape"])
    yield (
        f"The observations (grey) are the hidden causes turned by {angle}°. Turning them on to a "
        "multiple of 90° unmixes them, as the dotted angles do. At one of those the output U is "
        "the cause, and at the other V is."
    )
    yield Section.DETAILS
    causal_pair = rotation.causal_pair(result).styled(height=300)
    yield Row({"causal_pair": causal_pair} | rotation.descent(result))
    yield (
        "Gradient descent learns the angle and the direction together. The learner cannot find the "
        "signs of A and B, so the code is drawn with the signs that match them."
    )
    yield Row({"observed": rotation.observed(result), "directions": rotation.directions(result)})
    numbers = result.numbers()
    yield Paragraph(
        "Part of the regret has nothing to do with adapting, because the model also fits best at "
        f"the right angle. Between the best and the worst angle, the regret of U→V differs by "
        f"{numbers['depth']:.2f} nats per row. With no intervention it differs by "
        f"{numbers['depth_unchanged']:.2f}."
    )
    yield Section.OTHER_VIEWS
    yield Row({"encoded": rotation.encoded(result)})
