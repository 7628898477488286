"""What a user may choose when training a shape grammar."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from shapegram.geometry.outline import Sampling
from shapegram.grammar.document import MAX_RESOLUTION

Index = Annotated[int, Field(ge=0, le=MAX_RESOLUTION)]


class TrainingOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    structure: Literal["balanced", "given", "several", "all", "natural", "optimal", "search"] = Field(
        "balanced", description="How the first grammar cuts a curve into parts. `search` learns the rules themselves."
    )
    decomposition: list[tuple[Index, Index, Index]] | None = Field(
        None,
        min_length=1,
        max_length=5000,
        description="For `given`: [start, middle, end] of each cut, as indices of each label's first curve.",
    )
    segments: int | None = Field(
        None, ge=3, le=128, description="The smallest parts of the first grammar: 32, or 12 for `all`."
    )
    resolution: int = Field(64, ge=6, le=MAX_RESOLUTION, description="The points that each curve is parsed at.")
    sampling: Sampling = Field("even", description="How those points are chosen.")
    midpoint_family: Literal["student", "watson", "parzen"] = Field("student", description="How midpoints scatter.")
    midpoints: int = Field(1, ge=1, le=8, description="Alternative midpoints for each rule.")
    copies: int = Field(1, ge=1, le=5, description="Copies of each symbol, for correlations between levels.")
    components: int = Field(1, ge=1, le=16, description="Grammars in each label's mixture.")
    sparsity: float = Field(0, ge=0, lt=1, description="One less the Dirichlet's α. Above 0, dead rules are pruned.")
    mirror: Literal["auto", "yes", "no"] = Field(
        "auto", description="Whether a mirror image is the same shape. With `auto` the training data decides."
    )
    banded: bool = Field(True, description="False tries every symbol on every span: exact, and slower.")
    rounds: int = Field(8, ge=0, le=200, description="The most rounds of EM.")
    search_seconds: float | None = Field(
        None,
        gt=0,
        le=3600,
        description="For `search`: the time that a label may take. By default 2 s a curve, up to 90 s.",
    )
    seed: int = Field(0, ge=0, description="For the choices that are made at random.")

    @model_validator(mode="after")
    def _decomposition_goes_with_given(self) -> Self:
        if (self.structure == "given") != (self.decomposition is not None):
            raise ValueError('give `decomposition` together with "structure": "given", or neither')
        return self
