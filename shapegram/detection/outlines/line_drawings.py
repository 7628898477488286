"""Line drawings, which have no colours to tell figure from ground until what their lines enclose is shaded."""

import cv2
import numpy as np

PAPER, INK = 16, 40  # Levels of lightness from the median.
BARE_PAPER = 0.8  # The least share of a drawing that is paper.
PENS_ACROSS = 80  # A stroke is thinner than the longer side over this.
BLOTS = 0.2  # The greatest share of the ink that is thicker.


def shade_line_drawing(lab: np.ndarray) -> np.ndarray:
    """A line drawing with its enclosed paper tinted towards the ink. Any other picture is returned as it is."""
    lightness = cv2.extractChannel(lab, 0)
    paper = float(np.median(lightness[::4, ::4]))
    contrast = cv2.absdiff(lightness, np.full_like(lightness, paper))
    ink = (contrast > INK).astype(np.uint8)
    if np.mean(contrast < PAPER) < BARE_PAPER or not ink.any():
        return lab
    pen = np.ones((max(lab.shape) // PENS_ACROSS // 2 * 2 + 3,) * 2, np.uint8)
    if cv2.morphologyEx(ink, cv2.MORPH_OPEN, pen).sum() > BLOTS * ink.sum():
        return lab
    # Closing bridges the small gaps that a hand leaves. The added border joins all the paper that reaches the frame.
    regions = np.pad(cv2.morphologyEx(ink, cv2.MORPH_CLOSE, pen), 1)
    cv2.floodFill(regions, None, (0, 0), (2,))
    lab = lab.copy()
    lab[(regions[1:-1, 1:-1] != 2) & (ink == 0), 0] = paper - 80 if paper > 128 else paper + 80
    return lab
