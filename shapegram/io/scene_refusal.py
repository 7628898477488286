"""What is said of photographs of scenes, which have no outlines to trace."""

from collections.abc import Sequence

from shapegram.errors import InputError
from shapegram.io.archives import IMAGE_SUFFIXES
from shapegram.io.source import Source

SCENE = "nothing stands out from a plain background, as in a photograph of a scene"
SCENE_ADVICE = (
    "keep photographs with kind=images, give their annotations, or set background=light or background=dark to trace "
    "them anyway"
)


class SceneError(InputError):
    def __init__(self) -> None:
        super().__init__(f"{SCENE}; {SCENE_ADVICE}")


def refuse_scenes(sources: Sequence[Source]) -> None:
    """Where most files are scenes, the few that could be traced are scenes with a plain sky or wall."""
    scenes = [source.name for source in sources if any(entry.reason.startswith(SCENE) for entry in source.skipped)]
    traced = [source for source in sources if source.found]
    are_most = len(scenes) > len(traced) + 1
    if are_most and all(source.member.suffix in IMAGE_SUFFIXES for source in traced):
        raise InputError(
            f"These are photographs of scenes: in {len(scenes):,} of {len(scenes) + len(traced):,}, such as "
            f"{scenes[0]}, nothing stands out from a plain background; {SCENE_ADVICE}."
        )
