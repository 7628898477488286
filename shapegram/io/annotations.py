"""What the annotation formats share: the picture that was drawn on, and the outline inside a box."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from PIL import Image

from shapegram.errors import InputError
from shapegram.io.archives import Member
from shapegram.io.images import open_image, picture_header
from shapegram.io.resolution import scale_of
from shapegram.io.source import Source

# Where a pixel's corner lies from its centre. Most annotation tools count from the corner, and curves from the centre.
CORNER = -0.5
BOXES = "where it has only a box, the outline is traced from the picture"


@dataclass
class AnnotatedPicture:
    source: Source  # The annotations' file.
    member: Member | None = None  # None if the picture was not given.
    size: tuple[int, int] | None = None
    scale: float | None = None

    @property
    def details(self) -> dict[str, Any]:
        """For every curve that was drawn on it."""
        return {"axes": "y_down", "picture": self.member and self.member.name, "scale": self.scale}

    def outline_in(self, left: float, top: float, right: float, bottom: float) -> np.ndarray:
        """The outline of the object that a box marks. The box counts from the first pixel's corner."""
        from shapegram.io.tracing import outline_in_box  # Its libraries load slowly.

        outline = outline_in_box(self.source, self._image, np.array([[left, top], [right, bottom]], float) + CORNER)
        if not any(warning.reason == BOXES for warning in self.source.warnings):
            self.source.warn(self.source.name, BOXES)
        return outline

    def expect_size(self, width: Any, height: Any) -> None:
        if self.member and self.size and width and height and (width, height) != self.size:
            self.source.warn(
                self.source.name,
                f"it was drawn on a picture of {width} by {height} pixels, and {self.member.name} is {self.size[0]} by "
                f"{self.size[1]}, so the outlines may not lie on their objects",
            )

    @cached_property
    def _image(self) -> Image.Image:
        if not self.member:
            raise InputError("a box is not an outline; give its picture too, and the outline is traced inside it")
        image = open_image(self.member.read(), self.member.name)
        self.source.budget.spend(pixels=image.width * image.height)
        return image


def picture_named(source: Source, stated: str) -> AnnotatedPicture:
    """The picture that a file names, by a path from its own folder or from another machine's."""
    member = source.picture_files.find(stated, source.member)
    return picture_of(source, member) if member else AnnotatedPicture(source)


def picture_beside(source: Source) -> AnnotatedPicture:
    """The picture that has the name of this file, or of the zip that holds it: `a.roi`, `a.zip` or `a_RoiSet.zip`."""
    path = source.member.path
    path = path.parent if path.parent.suffix.lower() == ".zip" else path
    named = source.picture_files.called(re.sub(r"(?i)[-_ .]roi(s|set)?$", "", path.stem))
    beside = [member for member in named if member.path.parent == path.parent]
    return picture_of(source, beside[0]) if beside else AnnotatedPicture(source)


def picture_of(source: Source, member: Member) -> AnnotatedPicture:
    source.pictures.add(member.name)
    try:
        header, size = picture_header(member.read(), member.name)
    except InputError as error:
        source.warn(source.name, f"its picture cannot be used: {error}")
        return AnnotatedPicture(source)
    return AnnotatedPicture(source, member, size, scale_of(source, header))
