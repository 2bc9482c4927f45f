"""All that the coordinator does. Nothing here can open a log."""
