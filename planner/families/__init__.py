"""The designs that could serve a fabric, as a tree with bounds. Each folder is one family."""
