"""Two planted blocks, and an unfitted estimator of each method that suits them."""

import gingham as gh

X, _ = gh.datasets.make_overlapping_blocks((80, 60), 2, block_shape=(20, 15), random_state=0)
ESTIMATORS = [
    gh.OverlappingCoclustering(random_state=0),
    gh.ItemsetBiclustering(normalize=None, threshold=4, min_support=18, n_clusters=2),
    gh.BregmanCoclustering(3, 3, random_state=0),
    gh.FeaturePartitionMixture(covariance_type="pooled", random_state=0),
]
