"""Closed-itemset biclustering: section 1 of Gupta and Chandola (2006)."""
