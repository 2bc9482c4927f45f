"""How the coordinator talks to the sites of one job."""
