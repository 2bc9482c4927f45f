"""Generated event logs, for trying fedpm with no data of one's own."""
