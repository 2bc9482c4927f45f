"""What a deployed coordinator and its sites agree on."""
