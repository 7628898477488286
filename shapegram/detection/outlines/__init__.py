"""The default detector for shape grammars: rigid proposals, bent onto the edges by plane parsing."""
