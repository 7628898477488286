"""What an API process and a worker both hold."""

from app.broker import make_celery
from app.catalogue import Catalogue
from app.settings import Settings
from app.store.database import connect


class Backend:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.engine = connect(settings)
        self.celery = make_celery(settings)
        self.catalogue = Catalogue(self.engine, settings.model_cache)
