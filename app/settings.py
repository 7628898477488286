"""Every setting, each read from a SHAPEGRAM_* environment variable."""

from pathlib import Path
from typing import Literal

from pydantic import ByteSize, Field, PositiveFloat, PositiveInt, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from shapegram.app.refusals import SetupError


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="SHAPEGRAM_", env_ignore_empty=True)

    data_dir: Path = Path("shapegram-data")
    database_url: str | None = None
    broker_url: str | None = Field(default=None, pattern=r"^rediss?://")
    bootstrap_key: SecretStr | None = Field(default=None, min_length=8)
    threads: PositiveInt | None = None  # shapegram.work reads it; here it is only checked.
    log_format: Literal["auto", "json", "text"] = "auto"

    max_body: ByteSize = ByteSize(256 << 20)
    model_cache: ByteSize = ByteSize(48 << 20)
    index_cache: ByteSize = ByteSize(256 << 20)
    max_waiting: PositiveInt = 64
    at_once_seconds: PositiveFloat = 30

    key_rate: PositiveFloat = 200
    key_jobs: PositiveInt = 100
    key_storage: ByteSize = ByteSize(10 << 30)

    lease_seconds: PositiveFloat = 15
    job_seconds: PositiveFloat = 4 * 3600
    keep_jobs_days: PositiveFloat = 7

    def folder(self, *names: str) -> Path:
        """A folder under the data folder, which only this user may open."""
        self.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder = self.data_dir.joinpath(*names).resolve()
        folder.mkdir(exist_ok=True)
        return folder


def read_settings(data_dir: Path | None) -> Settings:
    try:
        return Settings(data_dir=data_dir) if data_dir else Settings()
    except ValidationError as error:
        problem = error.errors()[0]
        raise SetupError(f"SHAPEGRAM_{str(problem['loc'][0]).upper()}: {problem['msg']}") from None
