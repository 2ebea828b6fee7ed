"""Bregman co-clustering with soft memberships: section 2 of Gupta and Chandola (2006)."""
