from shapegram.app.catalogue import LEAST_CHARGE
from shapegram.app.store.keys import FIRST_OWNER


def test_models_are_kept_until_the_cache_is_full(start):
    for capacity, kept in ((2 * LEAST_CHARGE, True), (LEAST_CHARGE, False)):
        catalogue = start(model_cache=capacity).backend.catalogue
        first = catalogue.model(FIRST_OWNER, "hand")
        assert catalogue.model(FIRST_OWNER, "hand") is first
        catalogue.model(FIRST_OWNER, "figure")
        assert (catalogue.model(FIRST_OWNER, "hand") is first) == kept
