"""What a caller can say about files that do not say it themselves."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

Layout = Literal["auto", "long", "xyxy", "xxyy", "row-pairs", "xyxy-columns", "xxyy-columns", "column-pairs"]


class ReadOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    closed: bool | None = Field(
        None, description="Makes every curve closed, or open. By default the file decides, or else the gap at the ends."
    )
    flip_y: bool = Field(
        False, description="Negates y. Where it runs up, as in TPS, DXF and GeoJSON, shapes then stand as in a picture."
    )
    layout: Layout = Field(
        "auto",
        description="How a table holds its points: `long` is a point a row; `xyxy` and `xxyy` are a curve a row, or a "
        "column with `-columns`; `row-pairs` and `column-pairs` give each curve one line of x and one of y.",
    )
    decimal: Literal["auto", "point", "comma"] = Field("auto", description="The decimal mark in a table.")
    labels_from: Literal["auto", "folder", "file", "name"] = Field(
        "auto",
        description="`auto` takes a label table, then the file's own labels, then the folder. `file` is the file's "
        "name, and `name` is the curve's name without its final number.",
    )
    label_column: str | None = Field(
        None, max_length=200, description="The column, or GeoJSON property, that holds the labels."
    )
    background: Literal["auto", "light", "dark"] = Field(
        "auto", description="The background of masks and scans. By default it is what lies along the frame."
    )
    objects: Literal["all", "largest"] = Field("all", description="Which objects of a mask or scan to trace.")
