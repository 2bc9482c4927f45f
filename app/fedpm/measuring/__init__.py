"""What a user does with measured figures: read them, draw them and export them."""
