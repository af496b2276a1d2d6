"""Files in an S3 bucket, made to fail as files on a disk do."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from boto3.exceptions import Boto3Error
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from storages.backends.s3 import S3Storage

from annotation.outages import StorageError


class Storage(S3Storage):
    def get_default_settings(self) -> dict[str, Any]:
        return super().get_default_settings() | {
            "max_memory_size": 8 * 2**20,  # by default an open file is held in memory whole
            # Or a `.gz` file is marked as encoded, and some servers then send it unpacked.
            "object_parameters": {"ContentType": "application/octet-stream"},
            "client_config": Config(connect_timeout=5, retries={"mode": "standard"}),
        }

    def _open(self, name: str, mode: str = "rb") -> Any:
        with self._as_os_errors():
            file = super()._open(name, mode)
            file.open()  # which fetches it now, and not at the first read
            return file

    def _save(self, name: str, content: Any) -> str:
        with self._as_os_errors():
            return super()._save(name, content)

    def delete(self, name: str) -> None:
        with self._as_os_errors():
            super().delete(name)

    def exists(self, name: str) -> bool:
        with self._as_os_errors():
            return super().exists(name)

    def listdir(self, name: str) -> tuple[list[str], list[str]]:
        with self._as_os_errors():
            return super().listdir(name)

    def size(self, name: str) -> int:
        with self._as_os_errors():
            return super().size(name)

    def get_modified_time(self, name: str) -> datetime:
        with self._as_os_errors():
            return super().get_modified_time(name)

    @contextmanager
    def _as_os_errors(self) -> Iterator[None]:
        try:
            yield
        except (Boto3Error, BotoCoreError, ClientError) as error:
            code = error.response["Error"].get("Code") if isinstance(error, ClientError) else None
            kind = FileNotFoundError if code in ("404", "NoSuchKey") else StorageError
            raise kind(f"The S3 bucket “{self.bucket_name}” failed: {error}") from error
