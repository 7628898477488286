"""A service, and its datasets and models, with the verbs of the library."""

import contextlib
import functools
import os
from collections.abc import Mapping, Sequence
from typing import Any, Self
from urllib.parse import quote

import orjson

from shapegram.client.connection import Connection
from shapegram.client.parcels import Parcel, packed, parcel_of
from shapegram.errors import LimitError, ShapegramError
from shapegram.io.answers import Answers, Curves, notes_in, warn_of
from shapegram.io.paths import PathLike, format_of, is_lone_file, paths_in, read_file, write_file
from shapegram.progress_bars import Watcher, watched

LOCAL = "http://127.0.0.1:8000"
Reading = Mapping[str, Any] | None


class Client:
    """A running service, with the verbs of `shapegram` itself. `key` is by default SHAPEGRAM_API_KEY.

    >>> with shapegram.Client(url) as client:
    ...     remote = client.train("leaves/")
    ...     remote.classify(shapegram.example_curves(1, seed=1))[0]["label"]
    'linden'
    """

    def __init__(self, url: str = LOCAL, key: str | None = None) -> None:
        self._connection = Connection(url, key or os.environ.get("SHAPEGRAM_API_KEY"))

    def read(self, source: Any, labels: Any = None, **options: Any) -> Curves:
        """As `shapegram.read`, for curves. Nothing stays on the service.

        >>> len(client.read("leaves/"))
        16
        """
        dataset = self.upload(source, labels, **options)
        try:
            return dataset.curves()
        finally:
            dataset.delete()

    def upload(
        self, source: Any, labels: Any = None, *, name: str | None = None, kind: str | None = None, **options: Any
    ) -> "RemoteDataset":
        """Store what `read` would give, for `train` and a model's methods to take.

        >>> client.upload("leaves/", name="autumn")["labels"]
        {'linden': 4, 'maple': 4, 'oak': 4, 'willow': 4}
        """
        if not paths_in(source):
            from shapegram.io.inputs import items_of, kind_of

            kind = kind_of(source := items_of(source), kind)
        parcel = parcel_of(source, kind or "curves", options, labels)
        content = dict(parcel.content)
        if "json" in content:
            content["json"] |= {"name": name}
        else:
            content["data"] = content.get("data", {}) | _given(name=name, kind=kind)
        fields = self.request("POST", "datasets", **content)
        warn_of(notes_in(fields))
        return RemoteDataset(self, fields | notes_in(parcel.notes, fields))

    def train(
        self,
        examples: Any,
        labels: Any = None,
        *,
        name: str | None = None,
        kind: str | None = None,
        closed: bool | None = None,
        backgrounds: Any = None,
        progress: Watcher = True,
        **options: Any,
    ) -> "RemoteModel":
        """As `shapegram.train`. The examples stay on the service, as a dataset of the same `name`.

        >>> client.train(shapegram.example_curves(2), name="examples", rounds=2).summary()["name"]
        'examples'
        """
        if not isinstance(examples, RemoteDataset):
            examples = self.upload(examples, labels, name=name, kind=kind, closed=closed)
        if backgrounds is not None and not isinstance(backgrounds, RemoteDataset):
            backgrounds = self.upload(backgrounds, name=name and f"Not {name}", kind="images")
        ids = _given(dataset_id=examples["id"], background_dataset_id=backgrounds and backgrounds["id"], name=name)
        with watched(progress, "Training") as report:
            job = self._connection.run("grammars/train", report, json=options | ids)
        return self.model(job["result"]["grammar_id"])

    def load(self, source: PathLike | dict[str, Any], *, name: str | None = None) -> "RemoteModel":
        """As `shapegram.load`: the service imports the model.

        >>> model.save("leaves.json")
        >>> client.load("leaves.json").labels == model.labels
        True
        """
        body = {"json": source} if isinstance(source, dict) else {"content": read_file(source)}
        return RemoteModel(self, self.request("POST", "grammars", params=_given(name=name), **body))

    def model(self, id: str) -> "RemoteModel":
        """A grammar that the service has.

        >>> client.model("hand").labels
        ['hand']
        """
        return RemoteModel(self, self.request("GET", f"grammars/{quote(id, safe='')}"))

    def request(self, method: str, route: str, **content: Any) -> Any:
        """The JSON that any route under /v1 answers. `content` is as httpx takes it: `params`, `json` and so on.

        >>> client.request("GET", "grammars/hand")["example"]
        True
        """
        return orjson.loads(self._connection.request(method, route, **content).content or b"null")

    def download(self, route: str, path: PathLike, **params: Any) -> None:
        """Write what a route under /v1 answers into a file.

        >>> client.download("grammars/hand/samples", "hands.svg", format="svg")
        """
        write_file(path, self._connection.request("GET", route, params=params).content)

    def close(self) -> None:
        """Close the connections, as the end of a `with` block does.

        >>> shapegram.Client(url).close()
        """
        self._connection.http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class RemoteDataset(dict[str, Any]):
    """A stored dataset, with the fields of the service's JSON.

    >>> dataset = client.upload("leaves/")
    >>> dataset["count"], len(remote.classify(dataset))
    (16, 16)
    """

    def __init__(self, client: Client, fields: Mapping[str, Any]) -> None:
        super().__init__(fields)
        self._client, self._route = client, f"datasets/{fields['id']}"

    def curves(self) -> Curves:
        """Its curves.

        >>> client.upload("leaves/").curves()[0].label
        'linden'
        """
        return Curves(_curves_in(self._client.request("GET", f"{self._route}/curves")), **notes_in(self))

    def delete(self) -> None:
        """Remove it from the service. Grammars that were trained on it stay.

        >>> client.upload("leaves/").delete()
        """
        self._client.request("DELETE", self._route)

    def _items(self) -> Sequence[Any]:
        if self["kind"] == "curves":
            return self.curves()
        from shapegram.io.images import ImageFile

        routes = (f"{self._route}/images/{index}" for index in range(self["count"]))
        return [ImageFile(route, None, self._client._connection.request("GET", route).content) for route in routes]


class RemoteModel:
    """A grammar on a service, with the methods of a `Model`. They also take a `RemoteDataset`.

    `reading` is a dict of the options by which the service reads files.

    >>> remote = client.model("hand")
    >>> remote.id, len(remote.sample(3))
    ('hand', 3)
    """

    def __init__(self, client: Client, summary: dict[str, Any]) -> None:
        self.id: str = summary["id"]
        self.labels: list[str] = summary["labels"]
        self.route = f"grammars/{self.id}"
        self._client, self._summary = client, summary

    @functools.cached_property
    def report(self) -> dict[str, Any]:
        return self._client.request("GET", f"{self.route}/report")

    def summary(self) -> dict[str, Any]:
        """As `Model.summary`, with the grammar's `id` and `name`.

        >>> remote.summary()["kind"]
        'shape'
        """
        return self._summary

    def classify(self, items: Any, *, reading: Reading = None, progress: Watcher = True) -> Answers:
        """As `Model.classify`.

        >>> remote.classify("leaves/oak")[0]["label"]
        'oak'
        """
        return self._answers("classify", items, {}, reading, progress)

    def parse(self, curves: Any, *, reading: Reading = None, progress: Watcher = True, **options: Any) -> Answers:
        """As `Model.parse`.

        >>> len(remote.parse("leaves/", points=20)[0]["points"])
        20
        """
        return self._answers("parse", curves, options, reading, progress)

    def detect(self, photographs: Any, *, progress: Watcher = True, **options: Any) -> Any:
        """As `Model.detect`.

        >>> len(remote.detect("garden.jpg")["predictions"])
        2
        """
        answers = self._answers("detect", photographs, options, None, progress)
        return answers[0] if _is_one_photograph(photographs) else answers

    def sample(self, count: int = 12, *, seed: int = 0, label: str | int | None = None, raw: bool = False) -> Curves:
        """As `Model.sample`.

        >>> remote.sample(1, label="oak")[0].label
        'oak'
        """
        query = _given(count=count, seed=seed, label=label, raw=raw)
        return _curves_in(self._client.request("GET", f"{self.route}/samples", params=query))

    def typical(self) -> Curves:
        """As `Model.typical`.

        >>> len(remote.typical())
        4
        """
        return _curves_in(self._client.request("GET", f"{self.route}/typical"))

    def save(self, path: PathLike) -> None:
        """As `Model.save`.

        >>> remote.save("leaves.json")
        """
        is_drawing = format_of(path, ("json", "svg")) == "svg"
        self._client.download(f"{self.route}/{'drawing' if is_drawing else 'export'}", path)

    def job(
        self, verb: str, items: Any, options: Mapping[str, Any], reading: Reading = None, progress: Watcher = True
    ) -> dict[str, Any]:
        """Classify, parse or detect as a job, and give the job once it has succeeded.

        >>> job = remote.job("parse", "leaves/", {"points": 20})
        >>> client.download(f"jobs/{job['id']}/result", "points.tps", format="tps")
        """
        return self._job(verb, items, self._parcel(verb, items, reading), options, progress)

    def __repr__(self) -> str:
        return f"<RemoteModel {self.id} of {', '.join(map(repr, self.labels)) or 'one unnamed label'}>"

    def _repr_html_(self) -> str | None:
        return self.typical()._repr_html_() if self._summary["kind"] == "shape" else None

    def _answers(self, verb: str, items: Any, options: dict[str, Any], reading: Reading, progress: Watcher) -> Answers:
        parcel, answer = self._parcel(verb, items, reading), None
        if parcel.is_small and verb != "detect":
            with contextlib.suppress(LimitError):  # It may be too slow for an answer at once.
                answer = self._client.request(
                    "POST", f"{self.route}/{verb}", params=_given(**options), **parcel.content
                )
        answer = answer or self._job(verb, items, parcel, options, progress)["result"]
        warn_of(notes_in(answer))
        return Answers.of(verb, answer.get("results", [answer]), parcel.subjects, notes_in(parcel.notes, answer))

    def _parcel(self, verb: str, items: Any, reading: Reading) -> Parcel:
        if isinstance(items, RemoteDataset):
            return Parcel({"json": {"dataset_id": items["id"]}}, functools.cache(items._items))
        kind = "images" if verb == "detect" or self._summary["kind"] == "keypoint" else "curves"
        if verb == "detect" and _is_one_photograph(items) and not paths_in(items):
            from shapegram.io.inputs import lone_photograph

            items = lone_photograph(items)
            return Parcel({"files": packed([(items.name, items.content)])}, lambda: [items])
        return parcel_of(items, kind, reading or {}, closed=self._summary.get("closed", True))

    def _job(self, verb: str, items: Any, parcel: Parcel, options: Mapping[str, Any], watcher: Watcher) -> Any:
        def run(**content: Any) -> dict[str, Any]:
            with watched(watcher, verb.capitalize()) as report:
                return self._client._connection.run(f"{self.route}/{verb}", report, params=_given(**options), **content)

        if verb != "detect" or isinstance(items, RemoteDataset) or _is_one_photograph(items):
            return run(**parcel.content)
        # The route takes several photographs only as a dataset.
        form = parcel.content | {"data": {"kind": "images"}}
        dataset = RemoteDataset(self._client, self._client.request("POST", "datasets", **form))
        try:
            job = run(json={"dataset_id": dataset["id"]})
        finally:
            with contextlib.suppress(ShapegramError):
                dataset.delete()
        job["result"] |= notes_in(dataset)
        return job


def _is_one_photograph(given: Any) -> bool:
    if isinstance(given, str | os.PathLike):
        return is_lone_file(given)
    if isinstance(given, RemoteDataset) or paths_in(given):
        return False
    from shapegram.io.inputs import is_one_photograph

    return is_one_photograph(given)


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _curves_in(answer: dict[str, Any]) -> Curves:
    from shapegram.geometry.curve import Curve

    return Curves(Curve(**fields) for fields in answer["curves"])
