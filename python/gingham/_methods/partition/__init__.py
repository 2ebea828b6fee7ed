"""Feature partitions: several clusterings of one table."""
