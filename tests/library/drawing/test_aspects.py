from dataclasses import replace
from xml.etree import ElementTree

from shapegram.drawing.aspects import aspect_graph
from tests.library.detection.keypoints.scenes import emblem_model


def test_the_graph_has_every_triplet_and_keeps_a_label_as_text():
    model = emblem_model().grammar
    model = replace(model, labels=(replace(model.labels[0], name="<b>&"),))
    drawing = ElementTree.fromstring(aspect_graph(model))
    assert len(drawing.findall(".//{*}polygon")) == sum(len(aspect.triplets.parents) for _, aspect in model.aspects)
    assert {"OR", "AND", "<b>&, aspect 0"} <= {text.text for text in drawing.findall(".//{*}text")}
