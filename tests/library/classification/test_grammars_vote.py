from dataclasses import replace

import numpy as np

from shapegram import train
from tests.library.classification.shapes import curves_of


def test_the_grammars_decide_when_the_features_cannot():
    model, unseen = train(curves_of({"trefoil": 5, "star": 5}, 0)), curves_of({"trefoil": 5, "star": 5}, 1)
    heads = model.classifier.heads
    undecided = heads._replace(fine=np.zeros_like(heads.fine), coarse=np.zeros_like(heads.coarse))
    results = replace(model, classifier=replace(model.classifier, heads=undecided)).classify(unseen)
    assert [result["label"] for result in results] == [curve.label for curve in unseen]
    assert min(result["confidence"] for result in results) > 0.55
