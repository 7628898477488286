"""Alembic's entry point. The store's `migrate` hands it an open connection."""

from alembic import context

from shapegram.app.store.schema import metadata

context.configure(connection=context.config.attributes["connection"], target_metadata=metadata, render_as_batch=True)
context.run_migrations()
