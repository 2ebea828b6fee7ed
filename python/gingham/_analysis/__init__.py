"""What is done with a result: enrichment, comparison, stability and AnnData."""
