"""Who is let in: sites by their keys, and people by their tokens."""
