import numpy as np
import pytest

import crl_core as crl
from crl_core.worlds.ball_scenes import RADIUS, SIZE, Scene, ball_world


def other_scene(z, colours, background):
    """A square and a cross on a 40 × 56 backdrop, drawn without the package's renderer."""
    down, across = (np.arange(40)[:, None] + 0.5) / 40, (np.arange(56) + 0.5) / 56
    frames = np.broadcast_to(background, (len(z), 40, 56, 3)).astype(np.uint8)
    dx, dy = abs(across - z[:, 0::2, None, None]), abs(down - z[:, 1::2, None, None])
    near = np.maximum(dx, dy) < 0.1
    frames[near[:, 0]] = colours[0]
    frames[near[:, 1] & (np.minimum(dx, dy)[:, 1] < 0.04)] = colours[1]
    return frames


TEXTURE = np.random.default_rng(0).integers(0, 60, (40, 56, 3))
SCENES = {
    "bright on a dark texture": (((250, 220, 0), (90, 140, 255)), TEXTURE),
    "strong and faint on grey": (((255, 0, 0), (120, 140, 165)), 128),
}


@pytest.mark.parametrize("scene", SCENES)
@pytest.mark.parametrize(("values_known", "least"), [(True, 99), (False, 97)])
@pytest.mark.slow
def test_works_on_other_shapes_colours_and_backgrounds(rng, scene, values_known, least):
    def frames(rows, latent=None, value=None):
        z = rng.uniform(0.1, 0.9, (rows, 4))
        z[:, [] if latent is None else latent] = value
        return z, other_scene(z, *SCENES[scene])

    values = rng.permutation(np.linspace(0.25, 0.75, 7))
    sets = [
        (10 * latent, 1e3 * value if values_known else None, frames(150, latent, value)[1])
        for latent in (2, 0, 3, 1)
        for value in values
    ]
    z, fresh = frames(500)
    codes = crl.learn_image_latents(frames(1_000)[1], sets).encode(fresh)
    assert 100 * abs(np.corrcoef(codes.T, z.T)[:4, 4:].diagonal()).mean() >= least


GREY = np.zeros((60, 8, 8, 3), np.uint8)


@pytest.mark.parametrize(
    ("images", "sets", "cause"),
    [
        (GREY / 1, [(0, 1, GREY)], "use one scale"),
        (GREY * np.nan, [(0, 1, GREY)], "NaN"),
        (GREY.transpose(0, 3, 1, 2), [(0, 1, GREY)], "channels last"),
        (GREY[:5], [(0, 1, GREY)], "too few rows"),
        (GREY, [], "must cover 1 to"),
        (GREY, [(0, GREY)], "latent_index, value, images"),
        (GREY, [(0, np.nan, GREY)], "finite"),
        (GREY, [(0, 1, GREY), (0, None, GREY)], "all or none"),
        (GREY, [(0, 1, GREY[:, :4])], "frames of shape"),
        (GREY, [(0, 1, GREY)], "all the same"),
    ],
)
def test_bad_input_names_its_cause(images, sets, cause):
    with pytest.raises(ValueError, match=cause):
        crl.learn_image_latents(images, sets)


def test_a_ball_has_its_area_and_its_centre(rng):
    z = rng.uniform(0.1, 0.9, (20, 4))
    ink = Scene(((0, 0, 0), (255, 255, 255)), (0, 0, 0)).render(z)[..., 0] / 255
    centres = (np.arange(SIZE) + 0.5) / SIZE
    area = ink.sum(axis=(1, 2))
    np.testing.assert_allclose(area, np.pi * (RADIUS * SIZE) ** 2, rtol=0.02)
    np.testing.assert_allclose(ink.sum(axis=1) @ centres / area, z[:, 2], atol=1e-3)
    np.testing.assert_allclose(1 - ink.sum(axis=2) @ centres / area, z[:, 3], atol=1e-3)


def test_the_first_ball_decides_the_corner_of_the_second(rng):
    z = ball_world("nonlinear").draw(500, rng).latents
    far = 1.25 * (z[:, 0] ** 2 + z[:, 1] ** 2) >= 1
    np.testing.assert_array_equal(z[:, 2:] > 0.5, np.column_stack([~far, far]))


def balls(rng, scene, values, convert=lambda frames: frames):
    world = crl.World(ball_world("uniform").equations, decoder=scene.render)
    sets = [
        (latent, value, convert(world.draw(200, rng, f"{name} = {value}").observed))
        for latent, name in enumerate(world.names)
        for value in values
    ]
    model = crl.learn_image_latents(convert(world.draw(1_000, rng).observed), sets)
    z, fresh, _ = world.draw(500, rng)
    return model, abs(np.corrcoef(model.encode(convert(fresh)).T, z.T)[:4, 4:].diagonal())


FIVE = np.linspace(0.25, 0.75, 5)


@pytest.mark.parametrize(
    "convert",
    [lambda x: x / 255, lambda x: np.concatenate([x, np.full_like(x[..., :1], 255)], axis=3)],
    ids=["float", "RGBA"],
)
@pytest.mark.slow
def test_other_kinds_of_frame_are_learned_and_claimed(rng, convert):
    model, own = balls(rng, Scene(), FIVE, convert)
    assert own.min() > 0.99
    assert model.identified.all()


@pytest.mark.parametrize(
    ("scene", "values", "convert"),
    [
        (Scene(((255,) * 3, (128,) * 3), (0, 0, 0)), FIVE, lambda x: x[..., 0]),
        (Scene(), np.linspace(0.47, 0.53, 5), lambda x: x),
    ],
    ids=["white and grey discs, as grey frames", "do-values close together"],
)
def test_inaccurate_codes_are_not_identified(rng, scene, values, convert):
    model, own = balls(rng, scene, values, convert)
    assert own.min() < 0.98
    assert not model.identified.any()
