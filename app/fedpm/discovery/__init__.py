"""Process models, and the report of a discovery job."""
