"""A program that turns DOT on its standard input into a drawing on its standard output."""

import sys

from pygraphviz import AGraph

if __name__ == "__main__":
    graph = AGraph(string=sys.stdin.buffer.read().decode())
    sys.stdout.buffer.write(graph.draw(format=sys.argv[1], prog="dot"))
