"""Grammars of keypoints, learned from unlabelled photographs (Zhu, Chen and Yuille, 2006)."""
