"""Cases as a network sees them."""
