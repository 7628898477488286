"""docker-compose.yml, run without Docker: its own commands and environment, as plain processes."""

import re
import subprocess
from pathlib import Path

import yaml

from benchmarks.harness.calls import SQUARE, train
from benchmarks.harness.deployments import COMMAND, Deployment, environment
from benchmarks.harness.servers import Redis

COMPOSE = yaml.safe_load((Path(__file__).parents[2] / "docker-compose.yml").read_text())
SERVICES = COMPOSE["services"]
REQUIRED = r"\$\{(\w+):\?[^}]*\}"
DOT_ENV = {"POSTGRES_PASSWORD": "p@ss/word", "SHAPEGRAM_BOOTSTRAP_KEY": "the-first-key"}


def test_no_secret_is_built_in_and_only_the_api_is_published():
    variables = [pair for service in SERVICES.values() for pair in service.get("environment", {}).items()]
    secrets = [value for name, value in variables if re.search("PASSWORD|KEY", name)]
    assert {re.fullmatch(REQUIRED, value)[1] for value in secrets} == set(DOT_ENV)
    assert [name for name, service in SERVICES.items() if "ports" in service] == ["api"]
    for service in SERVICES.values():
        assert set(service.get("depends_on", ())) <= set(SERVICES)
        assert {volume.split(":")[0] for volume in service.get("volumes", ())} <= set(COMPOSE["volumes"])


def test_its_commands_train_a_grammar(postgres, tmp_path):
    redis = Redis()
    postgres.execute(f"CREATE DATABASE {SERVICES['postgres']['environment']['POSTGRES_USER']}")

    def on_loopback(value):
        value = re.sub(REQUIRED, lambda match: DOT_ENV[match[1]], value)
        return value.replace("postgres:5432", f"127.0.0.1:{postgres.port}").replace(
            "redis:6379", f"127.0.0.1:{redis.port}"
        )

    given = SERVICES["api"]["environment"]
    assert SERVICES["worker"]["environment"] == SERVICES["migrate"]["environment"] == given
    settings = {name[10:].lower(): on_loopback(value) for name, value in given.items() if name.startswith("SHAPEGRAM_")}
    commands = {name: SERVICES[name]["command"][1:] for name in ("migrate", "api", "worker")}
    try:
        subprocess.run([COMMAND, *commands.pop("migrate")], env=environment(**settings), check=True)
        with Deployment(tmp_path, commands, **settings) as deployment:
            assert train(deployment.http, [SQUARE])
            assert deployment.http.get("/v1/jobs", headers={"Authorization": "Bearer other"}).status_code == 401
    finally:
        redis.stop()
