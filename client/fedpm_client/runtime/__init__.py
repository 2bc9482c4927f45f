"""How a site takes part in a job."""
