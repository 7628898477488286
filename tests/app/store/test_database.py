import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from shapegram.app.refusals import SetupError
from shapegram.app.settings import Settings
from shapegram.app.store.database import connect, migrate, require_schema
from shapegram.app.store.schema import metadata


def test_the_migrations_give_the_schema_that_the_code_expects(local):
    migrate(local.engine)  # A second time changes nothing.
    with local.engine.connect() as db:
        assert compare_metadata(MigrationContext.configure(db), metadata) == []


def test_a_shared_database_is_not_migrated_unasked(postgres):
    engine = connect(Settings(database_url=postgres.new_database()))
    with pytest.raises(SetupError, match="shapegram migrate"):
        require_schema(engine)
    engine.dispose()


def test_a_database_from_a_later_release_is_refused(local):
    with local.engine.begin() as db:
        db.execute(text("UPDATE alembic_version SET version_num = 'later'"))
    for step in (require_schema, migrate):
        with pytest.raises(SetupError, match="newer"):
            step(local.engine)
