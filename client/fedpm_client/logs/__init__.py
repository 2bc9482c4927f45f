"""Reading a site's log, and preparing it for a job."""
