"""The versioned JSON document of a shape grammar. docs/grammars.md describes it."""

from typing import Annotated, Any, Literal, NotRequired

import numpy as np
from pydantic import ConfigDict, Field, TypeAdapter, with_config
from typing_extensions import TypedDict

from shapegram.documents import STRICT, Name, Share, validated
from shapegram.errors import InputError, LimitError
from shapegram.geometry.outline import MAX_OPTIMAL, Sampling
from shapegram.grammar.plan import longest_yields
from shapegram.grammar.rules import ENDLESS, MAX_LEVELS, NONE, Grammar, Rules, Starts

MAX_RULES = 500_000
MAX_RESOLUTION = 100_000
MAX_CONCENTRATION = 1e6
SUM_TOLERANCE = 1e-3

Coordinate = Annotated[float, Field(ge=-1e13, le=1e13)]


@with_config(STRICT)
class RuleEntry(TypedDict):
    """lhs → rhs, or, with no rhs, lhs → one line segment."""

    lhs: Name
    rhs: NotRequired[tuple[Name, Name]]
    probability: NotRequired[Share]
    midpoint: NotRequired[tuple[Coordinate, Coordinate]]
    concentration: NotRequired[Annotated[float, Field(ge=1e-3, le=MAX_CONCENTRATION)]]


@with_config(STRICT)
class StartEntry(TypedDict):
    rhs: Annotated[list[Name], Field(min_length=1, max_length=2)]
    label: NotRequired[Name | None]
    probability: NotRequired[Share]
    axis: NotRequired[float]


@with_config(ConfigDict(extra="ignore", allow_inf_nan=False))
class GrammarDocument(TypedDict):
    format: Literal["shapegram"]
    version: Literal[1]
    kind: Literal["shape"]
    starts: Annotated[list[StartEntry], Field(min_length=1)]
    rules: Annotated[list[RuleEntry], Field(min_length=1)]
    bands: NotRequired[dict[Name, tuple[Share, Share]]]
    mirror: NotRequired[Share | list[Share]]
    tail: NotRequired[Annotated[float, Field(ge=1.1, le=100)] | None]
    resolution: NotRequired[Annotated[int, Field(ge=3, le=MAX_RESOLUTION)]]
    sampling: NotRequired[Sampling]


_SCHEMA = TypeAdapter(GrammarDocument)


def grammar_document(grammar: Grammar) -> dict[str, Any]:
    names = grammar.symbols
    starts = [
        {"label": grammar.labels[label], "rhs": [names[s] for s in rhs if s != NONE], "probability": p, "axis": axis}
        for label, *rhs, p, axis in zip(*(column.tolist() for column in grammar.starts), strict=True)
    ]
    rules = [
        {"lhs": names[x], "rhs": [names[y], names[z]], "probability": p, "midpoint": [q.real, q.imag]}
        | {"concentration": kappa}
        for x, y, z, p, q, kappa in zip(*(column.tolist() for column in grammar.rules), strict=True)
    ]
    rules += [{"lhs": name, "probability": p} for name, p in zip(names, grammar.lexical.tolist(), strict=True) if p]
    return {
        "format": "shapegram",
        "version": 1,
        "kind": "shape",
        "resolution": grammar.resolution,
        "sampling": grammar.sampling,
        "tail": grammar.tail,
        "mirror": [float(p) for p in grammar.mirror],
        "starts": starts,
        "rules": rules,
        "bands": dict(zip(names, grammar.bands.tolist(), strict=True)),
    }


def read_grammar(document: dict[str, Any]) -> Grammar:
    """The grammar of a document. Every index that a kernel will follow is made here, from names."""
    for part in "rules", "starts":
        if isinstance(document.get(part), list) and len(document[part]) > MAX_RULES:
            raise LimitError(f"the grammar has {len(document[part]):,} {part}, and the limit is {MAX_RULES:,}")
    given = validated(_SCHEMA, document, "grammar")
    bands = given.get("bands", {})
    defined = dict.fromkeys(rule["lhs"] for rule in given["rules"])
    for name, (least, most) in bands.items():
        if name not in defined or least > most:
            raise InputError(f"grammar.bands: {name!r} needs a rule, and a band of the form [least, most]")
    index = {name: number for number, name in enumerate({**bands, **defined})}
    lexical, rules = _read_rules(given["rules"], index)
    labels, starts = _read_starts(given["starts"], index)
    mirror = given.get("mirror", 0.0)
    if isinstance(mirror, list) and len(mirror) != len(labels):
        raise InputError(f"grammar.mirror has {len(mirror)} entries; give one for each of the {len(labels)} labels")
    # A grammar without recursion parses no more points than it can derive, so those are its default.
    yields = np.append(longest_yields(*rules[:3], len(index), MAX_OPTIMAL + 1), 1)
    most = int((yields[starts.left] + yields[starts.right]).max())
    bounded = 3 <= most <= MAX_OPTIMAL
    grammar = Grammar(
        symbols=tuple(index),
        lexical=lexical,
        bands=np.array([bands.get(name, (0.0, 1.0)) for name in index], float),
        rules=rules,
        starts=starts,
        labels=labels,
        mirror=tuple(mirror) if isinstance(mirror, list) else (mirror,) * len(labels),
        tail=given.get("tail"),
        resolution=given.get("resolution", most if bounded else Grammar.resolution),
        sampling=given.get("sampling", "optimal" if bounded else Grammar.sampling),
    )
    if (grammar.exits == ENDLESS).any():
        name = grammar.symbols[int(np.argmax(grammar.exits == ENDLESS))]
        raise InputError(
            f"grammar.rules: {name!r} never ends in line segments (within {MAX_LEVELS} levels); "
            "give it, or its parts, a rule with no rhs"
        )
    return grammar


def _children(names: list[str] | tuple[str, ...], index: dict[str, int], where: str) -> list[int]:
    for name in names:
        if name not in index:
            raise InputError(f"grammar.{where}.rhs: the symbol {name!r} has no rule; add one with it as lhs")
    return [index[name] for name in names]


def _read_rules(entries: list[RuleEntry], index: dict[str, int]) -> tuple[np.ndarray, Rules]:
    lexical, rows = np.zeros(len(index)), []
    for number, entry in enumerate(entries):
        parent, probability = index[entry["lhs"]], entry.get("probability", 1.0)
        if ("rhs" in entry) != ("midpoint" in entry):
            raise InputError(f"grammar.rules[{number}]: give both rhs and midpoint, or neither for a line segment")
        if "rhs" in entry:
            children = _children(entry["rhs"], index, f"rules[{number}]")
            rows.append((parent, *children, probability, complex(*entry["midpoint"]), entry.get("concentration", 500)))
        else:
            lexical[parent] += probability
    table = np.array(rows, "i8,i8,i8,f8,c16,f8")
    rules = Rules(*(table[f"f{column}"].copy() for column in range(len(Rules._fields))))
    totals = lexical + np.bincount(rules.parent, rules.probability, len(index))
    if abs(totals - 1).max() > SUM_TOLERANCE:
        worst = int(abs(totals - 1).argmax())
        raise InputError(f"grammar.rules: the probabilities of {list(index)[worst]!r} sum to {totals[worst]:g}, not 1")
    return lexical, rules


def _read_starts(entries: list[StartEntry], index: dict[str, int]) -> tuple[tuple[str | None, ...], Starts]:
    if len({len(entry["rhs"]) for entry in entries}) > 1:
        raise InputError("grammar.starts mixes open curves (one symbol) and closed ones (two); keep to one kind")
    labels = {label: number for number, label in enumerate(dict.fromkeys(entry.get("label") for entry in entries))}
    if None in labels and len(labels) > 1:
        raise InputError("grammar.starts: give a label to every start, or to none")
    children = np.array([[*_children(e["rhs"], index, f"starts[{i}]"), NONE][:2] for i, e in enumerate(entries)])
    starts = Starts(
        label=np.array([labels[entry.get("label")] for entry in entries]),
        left=children[:, 0],
        right=children[:, 1],
        probability=np.array([entry.get("probability", 1 / len(entries)) for entry in entries]),
        axis=np.array([entry.get("axis", 0.0) for entry in entries]),
    )
    if abs(starts.probability.sum() - 1) > SUM_TOLERANCE or not np.bincount(starts.label, starts.probability).all():
        raise InputError(
            f"grammar.starts: the probabilities sum to {starts.probability.sum():g}; "
            "they must sum to 1, with some for each label"
        )
    return tuple(labels), starts
