"""From a task to a queued job, and back."""

from collections.abc import Callable
from dataclasses import asdict, replace

import orjson

from shapegram.app.backend import Backend
from shapegram.app.broker import wake
from shapegram.app.logs import request_id
from shapegram.app.queues import SHORT_SECONDS, Queue
from shapegram.app.refusals import NotFound
from shapegram.app.store import datasets, jobs, owned
from shapegram.app.store.admission import Caller, Retry, require_job_slot, within_quota
from shapegram.app.store.items import Stored, Upload
from shapegram.app.tasks.analyse import AnalysisTask
from shapegram.app.tasks.batches import ClassifyTask, DetectTask, ParseTask
from shapegram.app.tasks.neighbour_search import NeighbourTask
from shapegram.app.tasks.sequence_parsing import SequenceTask
from shapegram.app.tasks.task import Order, Task
from shapegram.app.tasks.train import TrainingTask, training
from shapegram.documents import dumps

BY_KIND: dict[str, Callable[[Order], Task]] = {
    TrainingTask.kind: training,
    **{task.kind: task for task in (ClassifyTask, ParseTask, DetectTask, AnalysisTask, NeighbourTask, SequenceTask)},
}


def submit(backend: Backend, caller: Caller, task: Task, retry: Retry) -> str:
    """Commit a job and its input together, then wake a worker."""
    task.vet()
    id, order = owned.new_id("job"), task.order
    queue = Queue.short if task.seconds() <= SHORT_SECONDS else Queue.long
    columns = {
        "grammar_id": order.grammar_id,
        "background_id": order.background.id if isinstance(order.background, Stored) else None,
        "request_id": request_id.get(),
        **asdict(retry),
    }
    with within_quota(backend.engine, caller, backend.settings) as db:
        require_job_slot(db, caller, backend.settings)
        jobs.add(db, id, dumps(order.options), owner=caller.owner, kind=task.kind, queue=queue, **columns)
        if isinstance(order.items, Upload):
            jobs.set_input(db, id, datasets.add(db, caller.owner, replace(order.items, pictures={}), job_id=id))
        elif order.items:
            jobs.set_input(db, id, order.items.id, order.items.where)
    wake(backend.celery, queue)
    return id


def input_of(backend: Backend, job: owned.Record) -> Stored:
    """Its dataset, as that was when the job was accepted."""
    items = Stored(backend.engine, job.dataset_id, job.dataset_filter, job.dataset_version)
    items.require_some()
    return items


def task_of(backend: Backend, job: owned.Record) -> Task:
    with backend.engine.connect() as db:
        request = jobs.read_blob(db, job.id, "request")
    if request is None:
        raise NotFound(f"job {job.id} has been deleted")
    order = Order(
        options=orjson.loads(request),
        items=input_of(backend, job) if job.dataset_id else None,
        background=job.background_id and Stored(backend.engine, job.background_id),
        grammar_id=job.grammar_id,
        model=job.grammar_id and backend.catalogue.model(job.owner, job.grammar_id),
        galleries=backend.galleries,
    )
    return BY_KIND[job.kind](order)
