"""Parsing long strings with a weighted context-free grammar, in linear time over a sparse family (chapter 6)."""

from typing import NamedTuple, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator
from typing_extensions import TypedDict

from shapegram.errors import InputError, LimitError
from shapegram.grammar.chart import SECONDS_PER_APPLICATION, Chart, bits
from shapegram.grammar.plan import BandedRules, Layout, lay_out, longest_yields
from shapegram.grammar.rules import END, NONE, RULE, START, SYMBOL
from shapegram.kernels.chart_plan import Scores, Signal
from shapegram.work import Progress, silent

MAX_TOKENS = 2_000_000
MAX_EXACT_TOKENS = 5_000
MAX_RULES = 10_000
MAX_APPLICATIONS = 1e12
MAX_TOKEN_COSTS = 10_000_000
SECONDS_PER_TOKEN = 3e-6


class SequenceRule(BaseModel):
    """lhs → rhs, which is two symbols, or lhs → token."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    lhs: str = Field(max_length=200)
    rhs: tuple[str, str] | None = None
    token: str | None = None
    cost: float = Field(0, ge=-1e9, le=1e9)

    @model_validator(mode="after")
    def _is_in_normal_form(self) -> Self:
        if (self.rhs is None) == (self.token is None):
            raise ValueError("a rule has either `rhs` or `token`")
        return self


class SequenceRequest(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        json_schema_extra={
            "examples": [
                {
                    "start": "S",
                    "tokens": ["a", "a"],
                    "rules": [{"lhs": "S", "rhs": ["S", "S"], "cost": 0.7}, {"lhs": "S", "token": "a", "cost": 0.1}],
                }
            ]
        },
    )

    start: str = "S"
    tokens: list[str] = Field(min_length=1)
    rules: list[SequenceRule] = Field(min_length=1, max_length=MAX_RULES)
    flexibility: int | None = Field(8, ge=2, le=1024, description="The k of the sparse family. Null is exact CKY.")


class Span(TypedDict):
    symbol: str
    start: int
    end: int


class SequenceParse(TypedDict):
    cost: float
    spans: list[Span]


class _Weighted(NamedTuple):
    symbols: dict[str, int]
    tokens: dict[str, int]
    binary: np.ndarray  # (3, rules): parent, left and right.
    binary_costs: np.ndarray
    token_costs: np.ndarray  # (symbols, tokens)


def parse_sequence(request: SequenceRequest, progress: Progress = silent) -> SequenceParse:
    """The cheapest parse within the family."""
    grammar = _weighted(request)
    tokens = _encoded(request.tokens, grammar.tokens)
    weights = np.zeros((len(grammar.binary_costs), 5), np.float32)
    weights[:, 0] = bits(-grammar.binary_costs)
    scores, no_points = Scores(bits(-grammar.token_costs), weights, 0.0), np.empty(0, np.float32)
    tops = np.array([grammar.symbols[request.start]]), np.zeros(1)
    signal = Signal(tokens, no_points, no_points)
    chart = Chart(_layout(request, grammar), scores, signal, tops, summed=False, progress=progress)
    if chart.score == -np.inf:
        within = request.flexibility is not None and request.flexibility < len(tokens)
        advice = (
            f" within flexibility {request.flexibility}, where a long span cannot be cut near its end; "
            "raise it, set it to null for exact parsing, or add rules such as X → X X that join long spans"
        )
        raise InputError(f"the tokens have no parse from {request.start!r}" + advice * within)
    _, nodes = chart.best_tree()
    leaves, names = nodes[:, RULE] == NONE, np.array(list(grammar.symbols), object)
    # The chart is in single precision, so the cost is added up again from the tree.
    cost = grammar.binary_costs[nodes[~leaves, RULE]].sum() + grammar.token_costs[nodes[leaves, SYMBOL], tokens].sum()
    columns = names[nodes[:, SYMBOL]].tolist(), nodes[:, START].tolist(), nodes[:, END].tolist()
    return {
        "cost": float(cost),
        "spans": [{"symbol": s, "start": a, "end": b} for s, a, b in zip(*columns, strict=True)],
    }


def sequence_work(request: SequenceRequest) -> float:
    """An upper estimate of the seconds of one core that `parse_sequence` takes."""
    applications = _layout(request, _weighted(request)).applications.sum()
    return float(applications * SECONDS_PER_APPLICATION + len(request.tokens) * SECONDS_PER_TOKEN)


def _weighted(request: SequenceRequest) -> _Weighted:
    symbols = {name: number for number, name in enumerate(dict.fromkeys(rule.lhs for rule in request.rules))}
    for name in request.start, *(name for rule in request.rules for name in rule.rhs or ()):
        if name not in symbols:
            raise InputError(f"the symbol {name!r:.60} has no rule; add one with it as lhs")
    words = dict.fromkeys(rule.token for rule in request.rules if rule.token is not None)
    tokens = {token: number for number, token in enumerate(words)}
    if len(symbols) * len(tokens) > MAX_TOKEN_COSTS:
        raise LimitError(f"the symbols times the distinct tokens of the rules may be at most {MAX_TOKEN_COSTS:,}")
    token_costs = np.full((len(symbols), len(tokens)), np.inf)
    for rule in request.rules:
        if rule.token is not None:
            entry = symbols[rule.lhs], tokens[rule.token]
            token_costs[entry] = min(token_costs[entry], rule.cost)
    binary = [[symbols[name] for name in (rule.lhs, *rule.rhs)] for rule in request.rules if rule.rhs]
    costs = np.array([rule.cost for rule in request.rules if rule.rhs])
    return _Weighted(symbols, tokens, np.array(binary, np.int64).reshape(-1, 3).T, costs, token_costs)


def _encoded(tokens: list[str], known: dict[str, int]) -> np.ndarray:
    try:
        return np.fromiter(map(known.__getitem__, tokens), np.int32, len(tokens))
    except KeyError as error:
        (token,) = error.args
        raise InputError(f"tokens[{tokens.index(token)}] is {token!r:.60}, which no rule makes; add one") from None


def _layout(request: SequenceRequest, grammar: _Weighted) -> Layout:
    count, exact = len(request.tokens), request.flexibility is None
    if count > (limit := MAX_EXACT_TOKENS if exact else MAX_TOKENS):
        advice = "set `flexibility`, say to 8, to parse in linear time" if exact else "parse it in pieces"
        raise LimitError(
            f"there are {count:,} tokens, and the limit is {limit:,}{' for exact parsing' * exact}; {advice}"
        )
    parent, left, right = grammar.binary
    longest = longest_yields(parent, left, right, len(grammar.symbols), count)
    rules = BandedRules(parent, left, right, np.ones_like(longest), longest)
    layout = lay_out(rules, count, closed=False, flexibility=request.flexibility)
    if layout.applications.sum() > MAX_APPLICATIONS:
        raise LimitError(
            f"this parse takes {layout.applications.sum():.2g} rule applications, and the limit is "
            f"{MAX_APPLICATIONS:.2g}; lower `flexibility`"
        )
    return layout
