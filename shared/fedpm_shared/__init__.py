"""What both the sites and the coordinator use."""

__version__ = "0.1.0"
