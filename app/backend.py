"""What an API process and a worker both hold."""

from shapegram.app.broker import make_celery
from shapegram.app.catalogue import Catalogue
from shapegram.app.galleries import Galleries
from shapegram.app.settings import Settings
from shapegram.app.store.database import connect


class Backend:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.engine = connect(settings)
        self.celery = make_celery(settings)
        self.catalogue = Catalogue(self.engine, settings.model_cache)
        self.galleries = Galleries(self.engine, settings)
