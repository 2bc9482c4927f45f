"""A coordinator that runs as a service: its folder, its sites and its queue of jobs."""
