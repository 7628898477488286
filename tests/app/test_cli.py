import subprocess
import sys

import pytest

from benchmarks.harness.deployments import COMMAND, environment


@pytest.fixture
def shapegram(tmp_path):
    def run(*arguments, **settings):
        how = {"cwd": tmp_path, "env": environment(**settings), "capture_output": True, "text": True, "timeout": 120}
        return subprocess.run([COMMAND, *arguments], **how)

    return run


def test_keys_are_created_listed_and_revoked(shapegram, tmp_path):
    secret = shapegram("keys", "create", "lab").stdout.splitlines()[-1]
    assert secret.startswith("sg_")
    assert "already named" in shapegram("keys", "create", "lab").stderr
    assert shapegram("keys", "revoke", "lab").returncode == 0
    name, _, state = shapegram("keys", "list").stdout.strip().split("\t")
    assert (name, state) == ("lab", "revoked")
    assert (tmp_path / "shapegram-data").stat().st_mode & 0o077 == 0


def test_with_no_key_it_will_not_listen_beyond_loopback(shapegram):
    refusal = shapegram("serve", "--host", "0.0.0.0", "--port", "0")
    assert refusal.returncode == 1
    assert "loopback only" in refusal.stderr


def test_a_port_in_use_is_explained(shapegram, server):
    assert "--port" in shapegram("serve", "--port", str(server.port)).stderr


@pytest.mark.parametrize(("name", "value"), [("key_jobs", "many"), ("database_url", "nowhere"), ("broker_url", "x://")])
def test_a_bad_setting_is_named(shapegram, name, value):
    refusal = shapegram("migrate", **{name: value})
    assert refusal.returncode == 1
    assert refusal.stderr.startswith(f"shapegram: SHAPEGRAM_{name.upper()}")


def test_help_loads_nothing_heavy():
    loaded = subprocess.check_output([sys.executable, "-c", "import sys, app.cli; print(*sys.modules)"], text=True)
    assert not {"numpy", "fastapi", "sqlalchemy", "pydantic", "celery"} & set(loaded.split())
