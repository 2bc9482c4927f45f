"""The network that predicts, its file, and how its weights and scores travel."""
