"""Rigid alignment of evenly sampled outlines, over rotation, scale and, if closed, the start."""

import numpy as np


def preshapes(z: np.ndarray) -> np.ndarray:
    """Each row centred, and of unit length as a vector."""
    centred = z - z.mean(axis=-1, keepdims=True)
    return centred / np.linalg.norm(centred, axis=-1, keepdims=True)


def procrustes_distances(references: np.ndarray, others: np.ndarray, closed: bool) -> np.ndarray:
    """The least squared Procrustes distance between normalised rows, with shape (references, others)."""
    if not closed:
        return 1 - abs(references.conj() @ others.T) ** 2
    return 1 - abs(np.fft.ifft(np.fft.fft(references).conj()[:, None] * np.fft.fft(others))).max(axis=2) ** 2


def mean_shape(outlines: np.ndarray) -> np.ndarray:
    """The Procrustes mean of corresponded rows, of unit radius, the way up that most of them are."""
    shapes = preshapes(outlines)
    mean = np.linalg.svd(shapes, full_matrices=False)[2][0]
    return mean * np.exp(1j * np.angle((shapes @ mean.conj()).sum())) * len(mean) ** 0.5
