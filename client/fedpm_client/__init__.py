"""All that touches a log. It runs at a site."""
