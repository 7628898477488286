"""Procrustes alignment of corresponded complex points. Multiplying by a complex number turns and scales them."""

import cmath

import numpy as np


def preshapes(z: np.ndarray) -> np.ndarray:
    """Each row centred, and of unit centroid size."""
    centred = z - z.mean(axis=-1, keepdims=True)
    return centred / np.linalg.norm(centred, axis=-1, keepdims=True)


def standardised(z: np.ndarray) -> np.ndarray:
    """The points centred, and at a root mean square distance of one from their centre."""
    return (z - z.mean()) / z.std()


def similarity(source: np.ndarray, target: np.ndarray) -> complex:
    """The turn and scale that take `source` nearest to `target`, about their centres."""
    source = source - source.mean()
    return complex(np.vdot(source, target) / np.vdot(source, source))


def rotation(source: np.ndarray, target: np.ndarray) -> complex:
    """The turn alone that takes `source` nearest to `target`. One of the two must be centred."""
    return cmath.rect(1, cmath.phase(np.vdot(source, target)))


def aligned(outlines: np.ndarray, target: np.ndarray) -> np.ndarray:
    """The preshape of each row, turned onto `target`."""
    return np.array([shape * rotation(shape, target) for shape in preshapes(outlines)])


def procrustes_distances(references: np.ndarray, others: np.ndarray, closed: bool) -> np.ndarray:
    """Squared full Procrustes distances between preshapes, (references, others). Closed ones may start anywhere."""
    if not closed:
        return 1 - abs(references.conj() @ others.T) ** 2
    correlations = np.fft.ifft(np.fft.fft(references).conj()[:, None] * np.fft.fft(others))
    return 1 - abs(correlations).max(axis=2) ** 2


def mean_shape(outlines: np.ndarray) -> np.ndarray:
    """The full Procrustes mean of the rows, of unit radius, and the way up that most of them are."""
    shapes = preshapes(outlines)
    mean = np.linalg.svd(shapes, full_matrices=False)[2][0]
    return mean * rotation(mean, shapes.sum(axis=0)) * len(mean) ** 0.5
