"""From events to the traces of cases, finished or open."""
