"""The Celery worker: claims a job, keeps its lease, does the work and saves the result."""
