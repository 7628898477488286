"""The mathematics: curves, grammars, learning, detection, keypoints, file formats and drawing."""
