"""A site that runs as a service: its folder, its enrolment and its results."""
