"""What a network can predict."""
