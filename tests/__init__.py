"""Tests, in folders by subject."""
