"""What a job produces, and how it is stored."""
