"""The FastAPI application."""

from importlib.metadata import metadata

from fastapi import FastAPI

from shapegram.app import web
from shapegram.app.http import openapi
from shapegram.app.http.guards import Intake, LocalOnly
from shapegram.app.http.observing import Metrics, Observe
from shapegram.app.http.problems import answer_problems
from shapegram.app.http.service import Service
from shapegram.app.routes import (
    analysis,
    curves,
    datasets,
    examples,
    grammars,
    health,
    inference,
    jobs,
    neighbours,
    sequences,
)


def create_app(service: Service) -> FastAPI:
    about = metadata("shapegram")
    app = FastAPI(
        title="Shapegram",
        version=about["Version"],
        summary=about["Summary"],
        docs_url=None,
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.service = service
    app.state.metrics = Metrics(service.backend.engine)
    for module in (inference, grammars, datasets, analysis, neighbours, curves, jobs, sequences, examples, health):
        app.include_router(module.router)
    web.mount(app)
    openapi.complete(app)
    answer_problems(app)
    # The last one added is the outermost.
    app.add_middleware(Intake, service=service)
    app.add_middleware(LocalOnly, service=service)
    app.add_middleware(Observe, metrics=app.state.metrics)
    return app
