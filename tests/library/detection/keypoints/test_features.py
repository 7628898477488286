import numpy as np
import pytest

from shapegram.detection.keypoints.lattices import angles_within, lattices_of
from shapegram.detection.keypoints.salient_points import kadir_brady
from tests.library.detection.keypoints.scenes import scene


def positions(lattice):
    levels, places = lattice.locate(lattice.sites)
    return lattice.origins[levels] + lattice.steps[levels] * places


@pytest.mark.parametrize("max_rotation", [0, 15, 16, 50, 120, 180])
def test_every_angle_in_the_range_is_near_a_lattice(max_rotation):
    angles = np.array(angles_within(max_rotation))
    wanted = np.linspace(-max_rotation, max_rotation, 99)[:, None]
    assert angles[0] == 0
    assert abs((wanted - angles + 180) % 360 - 180).min(axis=1).max() <= 15


def test_keypoints_keep_their_place_in_every_lattice():
    image = np.full((150, 200), 120, np.uint8)
    image[40:46, 130:136] = 255
    for lattice in lattices_of(image, 180):
        assert abs(positions(lattice).mean() - (132.5 + 42.5j)) < 2


def test_the_edges_of_padding_hold_no_keypoints():
    image = np.full((150, 200), 255, np.uint8)
    image[20:130, 30:170] = 90
    assert lattices_of(image) == ()


@pytest.mark.parametrize("detector", ["sift", "kadir-brady"])
def test_a_sparse_detector_chooses_among_the_dense_keypoints(detector):
    (dense,), (sparse,) = lattices_of(scene(0)), lattices_of(scene(0), detector=detector)
    assert 50 < len(sparse.sites) < len(dense.sites) / 2
    assert set(sparse.sites) <= set(dense.sites)


def test_kadir_brady_finds_a_square_at_its_own_scale():
    image = np.zeros((120, 120), np.uint8)
    image[50:71, 30:51] = 200
    x, y, radius = kadir_brady(image)[0]
    assert abs(complex(x, y) - (40 + 60j)) < 7
    assert 11 <= radius <= 19
