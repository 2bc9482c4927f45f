"""A site's part in measuring: what its cases show, cell by cell."""
