"""The usual ways to classify outlines. Each takes training curves, and returns a function from curves to labels."""

import cv2
import numpy as np
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from shapegram.geometry.curve import as_pairs
from shapegram.geometry.outline import canonical

HARMONICS = 100
SVM_GRID = {"svc__C": [10, 100], "svc__kernel": ["linear", "rbf"]}
CONTEXT_POINTS = 100


def magnitudes(curve):
    spectrum = abs(np.fft.fft(canonical(curve).resampled(256)))
    return np.sqrt(np.r_[spectrum[1 : 1 + HARMONICS], spectrum[-HARMONICS:]])


def fourier_svm(train):
    """Fourier magnitudes and an SVM, tuned by three-fold cross-validation."""
    search = GridSearchCV(make_pipeline(StandardScaler(with_std=False), SVC()), SVM_GRID, cv=3)
    search.fit([*map(magnitudes, train)], [curve.label for curve in train])
    return lambda curves: search.predict([*map(magnitudes, curves)])


def shape_contexts(train):
    """The nearest training curve by OpenCV's shape-context distance. The curves keep the way up that they have."""
    extractor = cv2.createShapeContextDistanceExtractor()

    def points(curve):
        return as_pairs(100 * canonical(curve).resampled(CONTEXT_POINTS)).astype(np.float32)[:, None]

    def nearest(query):
        return train[np.nanargmin([extractor.computeDistance(query, other) for other in known])].label

    known = [*map(points, train)]
    return lambda curves: [nearest(points(curve)) for curve in curves]
