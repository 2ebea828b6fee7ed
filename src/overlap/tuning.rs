//! Every number that was chosen by trial, with its reason.

pub(crate) struct Tuning {
    // Recognising the kind of cell.
    /// A value with less than this share of the positive cells is no end of a scale, and no floor.
    pub rare_share: f64,
    /// Intensities reach this many times their median. Logarithms and gamma noise reach about 4.
    pub long_tail: f64,
    /// Counts have at least this dispersion, which is a variation of 3% however large they are.
    pub least_dispersion: f64,

    // The low-rank term.
    /// A row, and a column, is weighted as if its noise were larger by this share of the usual.
    /// Otherwise the emptiest fibers would count for most.
    pub variance_floors: [f32; 2],
    /// There is at most one trend for this many columns. The noise is what is left by at most one
    /// for this many rows.
    pub fibers_per_trend: usize,
    /// The most trends of a dense matrix, and of a sparse one, so that time and memory follow the
    /// cells. With their spare vectors, the second fill four sparse products.
    pub most_trends: [usize; 2],
    /// Under a time limit, the trends may take this share of it.
    pub time_for_trends: f64,
    /// Iterations before the fibers are weighted by their noise, and after.
    pub n_power_iterations: [usize; 2],
    /// A decomposition is widened if more than this share of it is signal, as its tail is inexact.
    pub used_width: f32,
    /// There are trends only if one is this many times the noise's edge, which itself varies.
    pub first_trend: f32,
    /// A later trend is plain at this many times the edge. Noise may reach less by chance.
    pub plain_trend: f32,
    /// Real data have ever weaker trends, so each must clear the edge by more. This one by double.
    pub many_trends: f32,
    /// This many times as many trends are kept. A small module is plain on its own columns long
    /// before its trend clears the edge.
    pub spare_trends: f32,
    /// Leaving out a trend of this many times the edge cuts the search short.
    pub strong_trend: f32,
    /// Rows are clustered on this many times as many trends as are strong. Too many do less harm
    /// than too few.
    pub leading_share: f32,

    // Factors.
    /// Trends are rotated with their singular values to this power, so that weak ones blur less.
    pub loading_power: f32,
    /// Iterations of varimax. The strong modules settle in far fewer.
    pub n_rotations: usize,
    /// The most points in Ward's tree, whose cost is quadratic.
    pub n_leaves: usize,
    /// The numbers of clusters of the rows that give seeds.
    pub row_resolutions: [usize; 7],
    /// The same for the columns.
    pub column_resolution: usize,
    /// Steps of k-means from a cut of the tree.
    pub n_kmeans_steps: usize,
    /// Redrawing a cluster by its discriminant more often lets it drift into a coarser one.
    pub n_discriminant_steps: usize,
    /// The share of the price of naming rows that a cut of activities pays. At 0 it halves a crowd
    /// with a long tail, and at 1 it takes only the tail's tip.
    pub cut_price: f64,
    /// Rows stand apart if their cut saves this share of that price. A normal law saves 0.73.
    pub group_price: f64,
    /// Of two groups the smaller is on, unless it has this share of the rows and its columns are
    /// down.
    pub even_share: f32,
    /// A factor's top weight is the mean of this many, so that one column cannot set it.
    pub n_top_weights: usize,
    /// A weight stands apart at this many times the median size, which is 4 standard deviations.
    pub outlying_weight: f32,
    /// The bar for a member column is held between these shares of the top weight.
    pub member_shares: [f32; 2],
    /// A member column differs by this many standard errors between the rows and the others.
    pub least_difference: f32,
    /// The nats for stating that difference.
    pub difference_price: f64,
    /// A factor is not adopted if earlier ones leave less than this share of its differences.
    pub new_share: f32,
    /// Factors with the same rows are near-copies if their columns have this Jaccard index.
    pub same_columns: f64,
    /// Added to a share that may be 0, before it divides or discounts a merit.
    pub least_share: f64,
    /// Rotated weights leave out what other factors explain, so their specificity counts this much.
    pub partial_specificity: f64,
    /// How hard a factor's merit falls for rows, and for cells, that are already listed.
    pub novelty_powers: [f64; 2],

    // Blocks or factors.
    /// Blocks are sought if there are at most this many cells for each that is not zero, so that
    /// time follows the stored cells.
    pub cells_per_nonzero: f64,
    /// Or if there are at most this many cells.
    pub few_cells: f64,
    /// But not if a row's covariates have more leverage: fitting them would tie rows together.
    pub most_leverage: f64,
    /// Nor in noisy fractions, if this share of the cells lie on their column's floor.
    pub floor_share: f64,
    /// Nor if the low-rank term departs from the background by this many standard errors.
    /// Blocks give 1 to 2, and real data mostly more.
    pub plain_echoes: f32,
    /// Up to this many trends may be a few large blocks, which that departure would take for
    /// echoes, and which one round may miss.
    pub few_trends: usize,
    /// Passes of median polish before that departure is measured.
    pub n_polishes: usize,
    /// The share of the trends that blocks must explain after one round, at the end, and at the end
    /// if that departure is large.
    pub explained_shares: [f32; 3],

    // Blocks and their prices.
    /// Of Student's law: nearly squared error, but one outlier cannot wreck a layer.
    pub degrees_of_freedom: f32,
    /// The nats that a layer pays for its pattern, and so that one found by chance is rare.
    pub entry_price: f64,
    /// The nats that a cell pays for lying in a layer. No background is exact, and without this a
    /// large layer would earn its price by mending it slightly. Bits pay the second, as each can
    /// save little.
    pub cell_prices: [f32; 2],
    /// The nats for each cell of the members beyond half of an axis. What holds for most of a fiber
    /// is the background's to say.
    pub majority_price: f64,
    /// No layer's noise is below this share of the background's, whose law is tabulated no finer.
    pub finest_noise: f32,
    /// The background's noise is at least this many units, so that exact data have a finite length.
    pub finest_background: f32,
    /// A value is common if it has this share of the cells. Rarer ties are left to the pooled law.
    pub common_share: f64,
    /// The most repeated values that a fiber states. Each slows the reading of every cell.
    pub n_tied_values: usize,
    /// The most units that a value with no common neighbour, such as a floor, is taken to cover.
    pub widest_step: f64,
    /// With this share of the cells on one value, no fiber is blank or less noisy than usual.
    pub spike_share: f64,
    /// The step, in units, of rounded noise whose commonest value has all the cells; a little over
    /// the normal law's 2.5.
    pub step_per_share: f64,
    /// A fiber with fewer cells cannot show a scale, a spike, or that it is blank.
    pub short_fiber: usize,

    // Refitting blocks.
    /// Reweighted steps in each refit. Layers are refitted often, so each need not converge.
    pub n_newton_steps: usize,
    /// One step shrinks a variance to no less than this share, so that it cannot collapse early.
    pub annealing: f32,
    /// Keeps a layer's level still where equal slopes could stand in for it.
    pub slope_damping: f32,
    /// A layer's noise is estimated with at least this share of its cells as degrees of freedom.
    pub least_freedom: f32,
    /// A fiber that saves less for each cell than this share of a usual member is not taken. Many
    /// such fibers would blur a layer into a factor.
    pub faint_gain: f64,
    /// A member of an added layer is not reported if its squared effect is below this share of the
    /// usual.
    pub faint_power: f64,
    /// The most turns of choosing rows and columns while a layer grows.
    pub n_turns: usize,
    /// For this many, a layer that does not pay yet keeps half of each side, or it would vanish.
    pub n_young_turns: usize,
    /// A ranked list is priced at this many lengths in each doubling, since exact prices are slow.
    pub cuts_per_doubling: usize,
    /// Passes over a background that is nearly right.
    pub n_update_passes: usize,
    /// The most passes over one that may be far off.
    pub n_fresh_passes: usize,
    /// Passes end when the mean square of the steps, in standard errors, is below this.
    pub settled_step: f32,
    /// Steps of Fisher scoring for the variance of the offsets.
    pub n_scoring_steps: usize,
    /// All fibers are corrected unless a chosen few save more by this share, or by this many nats a
    /// fiber. What the others were denied could pass for a layer.
    pub preference_for_all: f64,
    /// A new row's correction has at least this variance, as a share of the usual one's square.
    pub new_fiber_variance: f32,
    /// How often new rows go through the layers, since offsets and memberships depend on each
    /// other.
    pub n_placement_rounds: usize,

    // Seeds for blocks.
    /// How many seeds of each kind are grown in a round.
    pub n_seeds: usize,
    /// Seeds that share more than this would grow into the same layer.
    pub same_seed: f64,
    /// The fewest fibers on a side from which a pattern can be told.
    pub seed_size: usize,
    /// A local search starts with at most this share of the fibers, so that a block can stand out.
    pub widest_seed: f64,
    /// Nor does any seed start with more fibers on a side. These are enough to find the rest.
    pub longest_seed: usize,
    /// The fewest and the most local searches in a round. Between them, one for two fibers of the
    /// shorter side.
    pub n_searches: [usize; 2],
    /// A local search keeps its first sizes for this many steps, and then has as many to choose
    /// them.
    pub n_held_steps: usize,
    /// A local search does not sort fibers below this many standard deviations, unless it needs
    /// them.
    pub weak_fiber: f32,
    /// What a local search takes a slope to cost, in nats.
    pub slope_price: f32,
    /// Random cells of each seed about which a solid block is sought.
    pub n_fragment_tries: usize,
    /// The fiber at this quantile of a seed shows how strong a solid block's fibers are.
    pub solid_quantile: f32,
    /// A fiber is solid if it has this share of that strength.
    pub solid_share: f32,
    /// The fewest and the most cells read in a round for coherent fibers. Between them, half of
    /// all.
    pub coherent_reads: [usize; 2],
    /// Noise gives spikes of about this many nats, beyond the logarithm of the number of bins.
    pub least_surprise: f32,
    /// The bins on each side of a spike that say what to expect in it.
    pub n_neighbour_bins: usize,
    /// Choices of a side in a block of one value: the third drops what the first took by chance.
    pub n_tied_steps: usize,

    // Moves on blocks.
    /// A move must save this many nats, so that rounding never decides it.
    pub least_saving: f64,
    /// A step that saves fewer nats is not worth another.
    pub least_progress: f64,
    /// Nor is one that adds less than this share to the saving so far.
    pub tolerance: f64,
    /// Grown layers with this Jaccard index are near-copies, and only the better is tried.
    pub same_layer: f64,
    /// A layer with less than this share of the saving expected of it is a remnant, and would block
    /// a better one.
    pub remnant_share: f64,
    /// Coefficients fall in two groups if these explain this share of their variance. For a normal
    /// law the share is 0.64.
    pub two_groups: f32,
    /// Layers that share more than this of a side may be pieces of one block.
    pub shared_side: f64,
    /// So may two layers, if others cover this share of the cells that would link them.
    pub hidden_share: f64,
    /// Layers that share more than this of their cells may have misled each other, so other
    /// strategies are tried.
    pub shared_cells: f64,
    /// In a round, the seeds that do not pay yet may read this many cells in each of their turns.
    pub speculative_reads: usize,
    /// A layer is tight if its noise is below this share of the background's.
    pub tight_noise: f32,
    /// Splits and merges tried in a round. Each costs as much as growing several seeds.
    pub n_trials: usize,

    // The search for blocks.
    /// A matrix with more cells is first tried from its factors alone. Smaller ones can afford
    /// every strategy, and their trends show their blocks less plainly.
    pub many_cells: usize,
    /// One start drops offsets below this share of the noise, which may only stand for layers.
    pub slight_offsets: f32,
    /// The most rounds of each half of a strategy. It gives up if so many like the last would not
    /// win.
    pub n_warm_up_rounds: usize,
    /// A model that has all the layers it may have gets this many rounds to trade them.
    pub n_full_rounds: usize,
    /// The search ends only after a round with this many times the usual seeds finds nothing.
    pub last_effort: usize,
    /// The budget of work reads each cell this often, so that time follows the matrix's size.
    pub reads_per_cell: f64,
    /// A small matrix has this budget, which takes a few seconds.
    pub least_reads: f64,
    /// The share of the budget that one strategy may spend.
    pub warm_up_budget: f64,
    /// After this share no further strategy is tried, which leaves most for the winner.
    pub multistart_budget: f64,
}

pub(crate) const TUNING: Tuning = Tuning {
    rare_share: 0.01,
    long_tail: 7.0,
    least_dispersion: 1e-3,
    variance_floors: [1.0, 0.6],
    fibers_per_trend: 3,
    most_trends: [256, 112],
    time_for_trends: 0.6,
    n_power_iterations: [2, 4],
    used_width: 0.9,
    first_trend: 1.05,
    plain_trend: 1.1,
    many_trends: 320.0,
    spare_trends: 1.25,
    strong_trend: 1.5,
    leading_share: 1.5,
    loading_power: 0.25,
    n_rotations: 30,
    n_leaves: 2048,
    row_resolutions: [2, 3, 4, 6, 8, 12, 16],
    column_resolution: 24,
    n_kmeans_steps: 10,
    n_discriminant_steps: 2,
    cut_price: 0.35,
    group_price: 0.8,
    even_share: 0.33,
    n_top_weights: 5,
    outlying_weight: 5.9,
    member_shares: [0.4, 0.75],
    least_difference: 3.0,
    difference_price: 1.5,
    new_share: 0.1,
    same_columns: 0.4,
    least_share: 0.02,
    partial_specificity: 1.5,
    novelty_powers: [1.5, 12.0],
    cells_per_nonzero: 8.0,
    few_cells: 1e6,
    most_leverage: 0.25,
    floor_share: 0.1,
    plain_echoes: 2.25,
    few_trends: 12,
    n_polishes: 4,
    explained_shares: [0.55, 0.85, 0.98],
    degrees_of_freedom: 6.0,
    entry_price: 4.0,
    cell_prices: [0.1, 0.03],
    majority_price: 0.5,
    finest_noise: 0.03,
    finest_background: 1e-3,
    common_share: 0.04,
    n_tied_values: 16,
    widest_step: 0.35,
    spike_share: 0.2,
    step_per_share: 3.5,
    short_fiber: 8,
    n_newton_steps: 2,
    annealing: 0.1,
    slope_damping: 0.01,
    least_freedom: 0.25,
    faint_gain: 0.1,
    faint_power: 0.04,
    n_turns: 6,
    n_young_turns: 2,
    cuts_per_doubling: 32,
    n_update_passes: 2,
    n_fresh_passes: 8,
    settled_step: 0.1,
    n_scoring_steps: 4,
    preference_for_all: 0.5,
    new_fiber_variance: 0.25,
    n_placement_rounds: 3,
    n_seeds: 12,
    same_seed: 0.4,
    seed_size: 4,
    widest_seed: 0.33,
    longest_seed: 512,
    n_searches: [64, 192],
    n_held_steps: 5,
    weak_fiber: 1.5,
    slope_price: 1.2,
    n_fragment_tries: 8,
    solid_quantile: 0.8,
    solid_share: 0.6,
    coherent_reads: [1 << 18, 1 << 24],
    least_surprise: 3.0,
    n_neighbour_bins: 8,
    n_tied_steps: 3,
    least_saving: 0.05,
    least_progress: 1.0,
    tolerance: 0.01,
    same_layer: 0.8,
    remnant_share: 0.3,
    two_groups: 0.7,
    shared_side: 0.5,
    hidden_share: 0.8,
    shared_cells: 0.005,
    speculative_reads: 1 << 22,
    tight_noise: 0.9,
    n_trials: 6,
    many_cells: 1 << 20,
    slight_offsets: 0.5,
    n_warm_up_rounds: 4,
    n_full_rounds: 2,
    last_effort: 2,
    reads_per_cell: 600.0,
    least_reads: 4e8,
    warm_up_budget: 0.125,
    multistart_budget: 0.375,
};

impl Tuning {
    /// Whether a step that saved `gain` nats, beside a `total` so far, is worth another.
    pub fn is_progress(&self, gain: f64, total: f64) -> bool {
        gain > self.least_progress + self.tolerance * total.abs()
    }

    /// Whether a ranked list is priced at this length.
    pub fn is_cut_point(&self, len: usize) -> bool {
        len.is_multiple_of(1 << (len / self.cuts_per_doubling).max(1).ilog2())
    }
}
