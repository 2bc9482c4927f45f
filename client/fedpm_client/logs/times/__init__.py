"""Reading times, however they are spelled."""
