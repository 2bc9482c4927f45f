"""Process models in the formats of other tools."""
