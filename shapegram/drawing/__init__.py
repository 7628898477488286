"""Pictures of curves, parses, grammars and detections."""
