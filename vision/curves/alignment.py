"""Rigid alignment of evenly sampled outlines, over rotation, scale and, if closed, the start."""

import numpy as np


def normalised(z: np.ndarray) -> np.ndarray:
    """Each row centred, and of unit length as a vector."""
    centred = z - z.mean(axis=-1, keepdims=True)
    return centred / np.linalg.norm(centred, axis=-1, keepdims=True)


def best_shifts(references: np.ndarray, others: np.ndarray, closed: bool) -> tuple[np.ndarray, np.ndarray]:
    """For normalised rows, two arrays of shape (references, others): the squared Procrustes distance, and the
    index of the other's point that then meets the reference's first.
    """
    if not closed:
        return 1 - abs(references.conj() @ others.T) ** 2, np.zeros((len(references), len(others)), int)
    fit = abs(np.fft.ifft(np.fft.fft(references).conj()[:, None] * np.fft.fft(others)))
    return 1 - fit.max(axis=2) ** 2, fit.argmax(axis=2)
