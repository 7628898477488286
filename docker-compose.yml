# Put POSTGRES_PASSWORD and SHAPEGRAM_BOOTSTRAP_KEY in a file named .env; see docs/deploying.md.
name: shapegram

x-shapegram: &shapegram
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  environment:
    SHAPEGRAM_DATABASE_URL: postgresql://shapegram@postgres:5432/shapegram
    # Outside the URL, so that any character may be in it.
    PGPASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    SHAPEGRAM_BROKER_URL: redis://redis:6379/0
    SHAPEGRAM_BOOTSTRAP_KEY: ${SHAPEGRAM_BOOTSTRAP_KEY:?choose the first API key}
  volumes:
    - kernels:/home/shapegram/.cache
  depends_on:
    migrate:
      condition: service_completed_successfully
    redis:
      condition: service_healthy

services:
  migrate:
    <<: *shapegram
    command: [shapegram, migrate]
    restart: "no"
    healthcheck:
      disable: true
    depends_on:
      postgres:
        condition: service_healthy

  api:
    <<: *shapegram
    command: [shapegram, api, --host, 0.0.0.0]
    ports:
      - ${SHAPEGRAM_PUBLISH:-127.0.0.1:8000}:8000

  worker:
    <<: *shapegram
    command: [shapegram, worker]
    healthcheck:
      disable: true
    deploy:
      replicas: 2

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: shapegram
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, because the server that sets up a new database listens on a socket file alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, shapegram]
      interval: 2s
      retries: 30

  redis:
    image: redis:7
    restart: unless-stopped
    # It carries only wake-ups, so it needs to keep nothing.
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 2s
      retries: 30

volumes:
  database:
  kernels:
