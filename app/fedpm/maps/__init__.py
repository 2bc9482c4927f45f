"""From figures or a model to a picture: the map, its DOT source, and Graphviz's layout."""
