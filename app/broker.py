"""Celery carries only wake-ups. The jobs themselves wait in the database, so a lost message loses no job."""

import logging

from celery import Celery
from kombu.exceptions import OperationalError
from redis import RedisError

from shapegram.app.logs import fields
from shapegram.app.settings import Settings

WAKE_UP = "shapegram.wake_up"
MAX_WAKE_UPS = 64

log = logging.getLogger(__name__)


def make_celery(settings: Settings) -> Celery:
    celery = Celery("shapegram", set_as_current=False)
    celery.conf.update(
        task_ignore_result=True,
        task_publish_retry=False,
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        broker_channel_error_retry=True,
        worker_cancel_long_running_tasks_on_connection_loss=True,  # None is acknowledged late; this ends a warning.
        worker_enable_remote_control=False,
        worker_prefetch_multiplier=1,
    )
    if settings.broker_url:
        celery.conf.broker_url = settings.broker_url
        celery.conf.broker_transport_options = {"socket_timeout": 2, "socket_connect_timeout": 2, "max_retries": 0}
    else:
        celery.conf.broker_host = "localhost"  # Unused, but kombu warns without one.
        celery.conf.broker_transport = "shapegram.app.folder_transport:Transport"
        celery.conf.broker_transport_options = {"folder": str(settings.folder("broker"))}
    return celery


def wake(celery: Celery, queue: str, workers: int = 1) -> None:
    """Tell workers to look at a queue, if the broker is up. If it is not, their sweepers do so later."""
    try:
        for _ in range(min(workers, MAX_WAKE_UPS)):
            celery.send_task(WAKE_UP, queue=queue)
    except (OperationalError, RedisError, OSError) as error:
        log.warning("the broker took no wake-up", extra=fields(error=str(error)))
