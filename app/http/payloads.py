"""A request's body, as JSON or as files."""

import hashlib
from dataclasses import dataclass, field

from fastapi import Request
from starlette.datastructures import UploadFile

from shapegram.app.encoding import dumps
from shapegram.errors import InputError
from shapegram.formats.archives import IMAGE_SUFFIXES, MAX_FILES, unpack


@dataclass(frozen=True)
class Payload:
    json: bytes = b""
    files: list[tuple[str, bytes]] = field(default_factory=list)
    fields: dict[str, str] = field(default_factory=dict)

    @property
    def size(self) -> int:
        return len(self.json) + sum(len(content) for _, content in self.files)

    def count_pictures(self) -> int:
        return sum(member.suffix in IMAGE_SUFFIXES for member in unpack(self.files)[0])

    def digest(self, target: object) -> str:
        """The same for a retry, whose multipart boundary differs."""
        files = [[name, hashlib.sha256(content).hexdigest()] for name, content in self.files]
        digest = hashlib.sha256(dumps([target, files, sorted(self.fields.items())]))
        digest.update(self.json)
        return digest.hexdigest()


async def read_json(request: Request) -> Payload:
    """Whatever its Content-Type says, since `curl -d` sends JSON as a form."""
    return Payload(await request.body())


async def read_json_or_files(request: Request) -> Payload:
    content_type = request.headers.get("content-type", "").lower()
    if content_type.startswith("image/"):
        return Payload(files=[("image", await request.body())])
    if not content_type.startswith("multipart/form-data"):
        return await read_json(request)
    payload = Payload()
    async with request.form(max_files=MAX_FILES) as form:
        for name, part in form.multi_items():
            if isinstance(part, UploadFile):
                payload.files.append((part.filename or name, await part.read()))
            elif part:  # A browser sends the fields that were left blank.
                payload.fields[name] = part
    if not payload.files:
        raise InputError(
            "the form has no file; send each as a `file` part with a filename, as `curl -F file=@PATH` does"
        )
    return payload
