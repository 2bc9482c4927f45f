"""What every report shares. It is one file that works offline."""
