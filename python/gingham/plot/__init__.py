"""Pictures of results, on matplotlib.

Each function takes ``Biclusters`` or a fitted estimator, draws on ``ax`` or on a new figure, and
returns the axes. Names are drawn as plain text, so a ``$`` in one starts no formula.
"""

from gingham.plot._activities import activities, activity
from gingham.plot._charts import enrichment, overlaps, traces
from gingham.plot._heatmaps import bicluster, heatmap, memberships, order
from gingham.plot._points import profiles, view

__all__ = [
    "activities",
    "activity",
    "bicluster",
    "enrichment",
    "heatmap",
    "memberships",
    "order",
    "overlaps",
    "profiles",
    "traces",
    "view",
]
