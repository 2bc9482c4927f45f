"""From a model to its picture: the map, its DOT source, and Graphviz's layout."""
