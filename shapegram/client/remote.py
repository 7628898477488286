"""A service, and its datasets and models, with the verbs of the library."""

import contextlib
import functools
import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self
from urllib.parse import quote

import orjson

from shapegram.client.connection import Connection
from shapegram.client.parcels import Parcel, packed, parcel_of
from shapegram.errors import InputError, LimitError, ShapegramError
from shapegram.io.answers import CURVE_FORMATS, Answers, Curves, notes_in, warn_of
from shapegram.io.paths import PathLike, format_of, is_lone_file, paths_in, read_file, write_file
from shapegram.progress_bars import Watcher, watched

if TYPE_CHECKING:
    from shapegram.geometry.curve import Curve
    from shapegram.io.study_files import Study

LOCAL = "http://127.0.0.1:8000"
Reading = Mapping[str, Any] | None
Where = Mapping[str, Any] | None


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
        if not paths_in(source) and not isinstance(source, Curves):
            from shapegram.io.inputs import items_of, kind_of

            kind = kind_of(source := items_of(source), kind)
        parcel = parcel_of(source, kind or "curves", options, labels, to_keep=True)
        content = dict(parcel.content)
        if "json" in content:
            content["json"] |= {"name": name}
        else:
            content["data"] = content.get("data", {}) | _given(name=name, kind=kind)
        fields = self.request("POST", "datasets", **content)
        warn_of(notes_in(fields))
        return RemoteDataset(self, fields | notes_in(parcel.notes, fields))

    def dataset(self, id: str) -> "RemoteDataset":
        """A dataset that the service has.

        >>> client.dataset(client.upload("leaves/")["id"])["count"]
        16
        """
        return RemoteDataset(self, self.request("GET", f"datasets/{quote(id, safe='')}"))

    def train(
        self,
        examples: Any,
        labels: Any = None,
        *,
        name: str | None = None,
        kind: str | None = None,
        closed: bool | None = None,
        backgrounds: Any = None,
        where: Where = None,
        progress: Watcher = True,
        **options: Any,
    ) -> "RemoteModel":
        """As `shapegram.train`. The examples stay on the service, as a dataset of the same `name`.

        `where` chooses among them, as in `Curves.where`.

        >>> client.train(shapegram.example_curves(2), name="examples", rounds=2).summary()["name"]
        'examples'
        """
        if not isinstance(examples, RemoteDataset):
            examples = self.upload(examples, labels, name=name, kind=kind, closed=closed)
        if backgrounds is not None and not isinstance(backgrounds, RemoteDataset):
            backgrounds = self.upload(backgrounds, name=name and f"Not {name}", kind="images")
        ids = _given(dataset_id=examples["id"], background_dataset_id=backgrounds and backgrounds["id"], name=name)
        with watched(progress, "Training") as report:
            job = self._connection.run("grammars/train", report, json=options | ids | _given(where=where))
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
        write_file(path, self._connection.pieces(route, params))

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

    def curves(self, where: Where = None) -> Curves:
        """Its curves, or those that meet the conditions, as in `Curves.where`.

        >>> [curve.label for curve in client.upload("leaves/").curves(where={"label": "oak"})]
        ['oak', 'oak', 'oak', 'oak']
        """
        answer = self._client.request("GET", f"{self._route}/curves", params=_chosen(where))
        return Curves(_curves_in(answer), **notes_in(self))

    def save(self, path: PathLike, where: Where = None) -> None:
        """As `Curves.save`, without holding the curves in memory.

        >>> client.upload("leaves/").save("oaks.csv", where={"label": "oak"})
        >>> len(shapegram.read("oaks.csv"))
        4
        """
        format = format_of(path, ("tpsdig", *CURVE_FORMATS))
        self._client.download(f"{self._route}/curves", path, format=format, **_chosen(where))

    def add(self, source: Any, labels: Any = None, **options: Any) -> dict[str, Any]:
        """Add what `read` would give. A table alone gives labels, groups and data to the curves that are there.

        The answer has the ids that were `added` and `changed`, with its own `skipped`, `warnings` and `counts`.

        >>> dataset = client.upload("leaves/")
        >>> len(dataset.add(shapegram.example_curves(1))["added"]), dataset["count"]
        (4, 20)
        """
        parcel = parcel_of(source, "curves", options, labels, to_keep=True)
        answer = self._client.request("POST", f"{self._route}/curves", **parcel.content)
        self._refresh()
        warn_of(notes_in(answer))
        return answer | notes_in(parcel.notes, answer)

    def change(self, curve_id: str, /, **fields: Any) -> "Curve":
        """Change these fields of one curve, and give it. `data` is merged key by key, and None clears a field or a key.

        >>> dataset = client.upload("leaves/")
        >>> dataset.change(dataset.curves()[0].id, label="lime", data={"age": 3}).data, dataset["labels"]["lime"]
        ({'age': 3}, 1)
        """
        changed = self._client.request("PATCH", self._curve_route(curve_id), json=fields)
        self._refresh()
        return _curves_in({"curves": [changed]})[0]

    def analyse(self, *, where: Where = None, progress: Watcher = True, **options: Any) -> "Study":
        """As `shapegram.analyse`, of its curves or of those that meet the conditions.

        >>> client.upload("leaves/").analyse(terms=["label"])["tests"][0]["p"]
        0.001
        """
        from shapegram.io.study_files import Study

        with watched(progress, "Analysing") as report:
            job = self._client._connection.run(f"{self._route}/analysis", report, json=options | _given(where=where))
        warn_of(notes_in(job["result"]))
        return Study(job["result"])

    def remove(self, curve_id: str) -> None:
        """Remove one curve.

        >>> dataset = client.upload("leaves/")
        >>> dataset.remove(dataset.curves()[0].id)
        >>> dataset["count"]
        15
        """
        self._client.request("DELETE", self._curve_route(curve_id))
        self._refresh()

    def neighbours(
        self,
        curves: Any = None,
        *,
        count: int = 10,
        where: Where = None,
        reading: Reading = None,
        progress: Watcher = True,
    ) -> Answers:
        """As `ShapeIndex.neighbours`. `curves` may also be a dataset, and `where` then chooses among its curves.

        >>> client.upload("leaves/").neighbours("leaves/oak", count=3)[0]["neighbours"][0]["label"]
        'oak'
        """
        given = self if curves is None else curves
        parcel = _stored_parcel(given, where) or parcel_of(given, "curves", reading or {})
        route, content, answer = f"{self._route}/neighbours", {"params": {"count": count}, **parcel.content}, None
        if parcel.is_small:
            with contextlib.suppress(LimitError):  # Indexing may be too slow for an answer at once.
                answer = self._client.request("POST", route, **content)
        if not answer:
            with watched(progress, "Searching") as report:
                answer = self._client._connection.run(route, report, **content)["result"]
        warn_of(notes_in(answer))
        return Answers.of("neighbours", answer["results"], parcel.subjects, notes_in(parcel.notes, answer))

    def picture(self, curve_id: str) -> bytes:
        """The file of the picture that a curve was traced from or drawn on.

        >>> dataset = client.upload(["mask.png", "drawn-on-mask.json"])
        >>> dataset.picture(dataset.curves()[0].id)[1:4]
        b'PNG'
        """
        return self._client._connection.request("GET", f"{self._curve_route(curve_id)}/picture").content

    def rename(self, name: str | None) -> None:
        """Give it another name.

        >>> dataset = client.upload("leaves/")
        >>> dataset.rename("autumn")
        >>> dataset["name"]
        'autumn'
        """
        self.update(self._client.request("PATCH", self._route, json={"name": name}))

    def delete(self) -> None:
        """Remove it from the service. Grammars that were trained on it stay.

        >>> client.upload("leaves/").delete()
        """
        self._client.request("DELETE", self._route)

    def _refresh(self) -> None:
        self.update(self._client.request("GET", self._route))

    def _curve_route(self, curve_id: str) -> str:
        # An id such as ".." would otherwise name the dataset itself.
        if not isinstance(curve_id, str) or not curve_id.isidentifier():
            raise InputError(f"{curve_id!r:.60} is not a curve's id; the dataset's curves each have one, as `id`")
        return f"{self._route}/curves/{curve_id}"

    def _photographs(self) -> Sequence[Any]:
        from shapegram.io.images import ImageFile

        routes = (f"{self._route}/images/{index}" for index in range(self["count"]))
        return [ImageFile(route, None, self._client._connection.request("GET", route).content) for route in routes]


class RemoteModel:
    """A grammar on a service, with the methods of a `Model`. They also take a `RemoteDataset`.

    `reading` is a dict of the options by which the service reads files. `where` chooses among a dataset's curves, as in
    `Curves.where`.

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

    def classify(
        self, items: Any, *, where: Where = None, reading: Reading = None, progress: Watcher = True
    ) -> Answers:
        """As `Model.classify`.

        >>> remote.classify("leaves/oak")[0]["label"]
        'oak'
        """
        return self._answers("classify", items, {}, reading, progress, where)

    def parse(
        self, curves: Any, *, where: Where = None, reading: Reading = None, progress: Watcher = True, **options: Any
    ) -> Answers:
        """As `Model.parse`.

        >>> len(remote.parse("leaves/", points=20)[0]["points"])
        20
        """
        return self._answers("parse", curves, options, reading, progress, where)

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

    def rename(self, name: str | None) -> None:
        """Give it another name, which its export then has.

        >>> copy = client.load(model.to_document())
        >>> copy.rename("autumn")
        >>> copy.summary()["name"]
        'autumn'
        """
        self._summary = self._client.request("PATCH", self.route, json={"name": name})

    def job(
        self,
        verb: str,
        items: Any,
        options: Mapping[str, Any],
        reading: Reading = None,
        progress: Watcher = True,
        where: Where = None,
    ) -> dict[str, Any]:
        """Classify, parse or detect as a job, and give the job once it has succeeded.

        >>> job = remote.job("parse", "leaves/", {"points": 20})
        >>> client.download(f"jobs/{job['id']}/result", "points.tps", format="tps")
        """
        return self._job(verb, items, self._parcel(verb, items, reading, where), options, progress)

    def __repr__(self) -> str:
        return f"<RemoteModel {self.id} of {', '.join(map(repr, self.labels)) or 'one unnamed label'}>"

    def _repr_html_(self) -> str | None:
        return self.typical()._repr_html_() if self._summary["kind"] == "shape" else None

    def _answers(
        self, verb: str, items: Any, options: dict[str, Any], reading: Reading, progress: Watcher, where: Where = None
    ) -> Answers:
        parcel, answer = self._parcel(verb, items, reading, where), None
        subjects = parcel.subjects
        if parcel.is_small and verb != "detect":
            with contextlib.suppress(LimitError):  # It may be too slow for an answer at once.
                answer = self._client.request(
                    "POST", f"{self.route}/{verb}", params=_given(**options), **parcel.content
                )
        if not answer:
            job = self._job(verb, items, parcel, options, progress)
            answer = job["result"]
            if verb == "parse" and isinstance(items, RemoteDataset):  # It may be edited before the parses are drawn.
                subjects = functools.cache(lambda: _curves_in(self._client.request("GET", f"jobs/{job['id']}/curves")))
        warn_of(notes_in(answer))
        return Answers.of(verb, answer.get("results", [answer]), subjects, notes_in(parcel.notes, answer))

    def _parcel(self, verb: str, items: Any, reading: Reading, where: Where) -> Parcel:
        if stored := _stored_parcel(items, where):
            return stored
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


def _stored_parcel(items: Any, where: Where) -> Parcel | None:
    """None unless the items are a dataset."""
    if isinstance(items, RemoteDataset):
        return Parcel({"json": _given(dataset_id=items["id"], where=where)}, functools.cache(items._photographs))
    if where:
        raise InputError("`where` chooses among a dataset's curves; for curves in hand, use their own `where`")
    return None


def _is_one_photograph(given: Any) -> bool:
    if isinstance(given, str | os.PathLike):
        return is_lone_file(given)
    if isinstance(given, RemoteDataset) or paths_in(given):
        return False
    from shapegram.io.inputs import is_one_photograph

    return is_one_photograph(given)


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _chosen(where: Where) -> dict[str, str]:
    return {"where": orjson.dumps(dict(where), option=orjson.OPT_SERIALIZE_NUMPY).decode()} if where else {}


def _curves_in(answer: dict[str, Any]) -> Curves:
    from shapegram.geometry.curve import Curve

    return Curves(Curve(**fields) for fields in answer["curves"])
