import json

import pytest

from shapegram.errors import InputError
from shapegram.models.loading import load
from tests.library.detection.keypoints.scenes import emblem_model, encoded, scene


def exported():
    return json.loads(json.dumps(emblem_model().to_document(), allow_nan=False))


def test_an_imported_grammar_gives_the_same_answers():
    loaded, content = load(exported()), encoded(scene(4000, (1, (80, 70), 1, 0)))
    (before,), (after,) = (model.detect(content)["predictions"] for model in (emblem_model(), loaded))
    assert after["score"] == pytest.approx(before["score"], abs=1e-4)
    assert after["keypoints"] == before["keypoints"]
    assert loaded.to_document() == exported()


@pytest.mark.parametrize(
    ("damage", "named"),
    [
        (lambda aspect: aspect["triplets"].pop(), "triplets"),
        (lambda aspect: aspect["triplets"][1].update(parents=[0, 30]), "triplets"),
        (lambda aspect: aspect["nodes"][2].update(place=[0, 10**6]), r"nodes\[2\].place"),
        (lambda aspect: aspect["filters"].update(data="AAAA"), "filters"),
        (lambda aspect: aspect.pop("offset"), "offset"),
    ],
)
def test_a_damaged_document_names_the_field(damage, named):
    document = exported()
    damage(document["labels"][0]["aspects"][0])
    with pytest.raises(InputError, match=rf"labels\[0\].aspects\[0\].{named}"):
        load(document)
