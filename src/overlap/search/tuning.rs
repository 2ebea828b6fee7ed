//! Every number that was chosen by trial, with its reason.

pub(crate) struct Tuning {
    // The model and its prices.
    /// Of Student's law: nearly squared error, but one outlier cannot wreck a layer.
    pub degrees_of_freedom: f32,
    /// The nats that a layer pays for its pattern, and so that one found by luck is rare.
    pub entry_price: f64,
    /// The nats that a cell pays for lying in a layer. No background is exact, and without this a
    /// large layer would earn its price by mending it slightly.
    pub cell_price: f32,
    /// The nats for each cell of the members beyond half of an axis. What holds for most of a line
    /// is the background's to say.
    pub majority_price: f64,
    /// No layer's noise is below this share of the background's, whose law is tabulated no finer.
    pub finest_noise: f32,
    /// The background's noise is at least this many units, so that exact data have a finite length.
    pub finest_background: f32,
    /// A value is common if it has this share of the cells. Rarer ties are left to the pooled law.
    pub common_share: f64,
    /// The most repeated values that a line states. Each slows the reading of every cell.
    pub n_tied_values: usize,
    /// The most units that a value with no common neighbour, such as a floor, is taken to cover.
    pub widest_step: f64,
    /// With this share of the cells on one value, no line is blank or less noisy than usual.
    pub spike_share: f64,
    /// The step, in units, of rounded noise whose commonest value has all the cells; a little over
    /// the normal law's 2.5.
    pub step_per_share: f64,
    /// A line with fewer cells cannot show a scale, a spike, or that it is blank.
    pub short_line: usize,

    // Refits.
    /// Reweighted steps in each refit. Layers are refitted often, so each need not converge.
    pub n_newton_steps: usize,
    /// One step shrinks a variance to no less than this share, so that it cannot collapse early.
    pub annealing: f32,
    /// Keeps a layer's level still where equal slopes could stand in for it.
    pub slope_damping: f32,
    /// A layer's noise is estimated with at least this share of its cells as degrees of freedom.
    pub least_freedom: f32,
    /// A line that saves less for each cell than this share of a usual member is not taken. Many
    /// such lines would blur a layer into a factor.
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
    /// All lines are corrected unless a chosen few save more by this share, or by this many nats a
    /// line. What the others were denied could pass for a layer.
    pub preference_for_all: f64,
    /// A new row's correction has at least this variance, as a share of the usual one's square.
    pub new_line_variance: f32,
    /// How often new rows go through the layers, since offsets and memberships depend on each
    /// other.
    pub n_placement_rounds: usize,

    // Seeds.
    /// How many seeds of each kind are grown in a round.
    pub n_seeds: usize,
    /// Seeds that share more than this would grow into the same layer.
    pub same_seed: f64,
    /// The fewest lines on a side from which a pattern can be told.
    pub seed_size: usize,
    /// A climb starts with at most this share of the lines, so that a block can stand out.
    pub widest_seed: f64,
    /// The fewest and the most climbs in a round. Between them, one for two lines of the shorter
    /// side.
    pub n_climbs: [usize; 2],
    /// A climb keeps its first sizes for this many steps, and then has as many to choose them.
    pub n_held_steps: usize,
    /// A climb does not sort lines below this many standard deviations, unless it needs them.
    pub weak_line: f32,
    /// What a climb takes a slope to cost, in nats.
    pub slope_price: f32,
    /// Random cells of each seed about which a solid block is sought.
    pub n_fragment_tries: usize,
    /// The line at this quantile of a seed shows how strong a solid block's lines are.
    pub solid_quantile: f32,
    /// A line is solid if it has this share of that strength.
    pub solid_share: f32,
    /// The fewest and the most cells read in a round for coherent lines. Between them, half of all.
    pub coherent_reads: [usize; 2],
    /// Noise gives spikes of about this many nats, beyond the logarithm of the number of bins.
    pub least_surprise: f32,
    /// The bins on each side of a spike that say what to expect in it.
    pub n_neighbour_bins: usize,
    /// Choices of a side in a block of one value: the third drops what the first took by luck.
    pub n_tied_steps: usize,

    // Moves.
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
    /// openings are tried.
    pub shared_cells: f64,
    /// Splits and merges tried in a round. Each costs as much as growing several seeds.
    pub n_trials: usize,

    // The search.
    /// One start drops offsets below this share of the noise, which may only stand for layers.
    pub slight_offsets: f32,
    /// The most rounds of each half of an opening. It gives up if so many like the last would not
    /// win.
    pub n_opening_rounds: usize,
    /// A model that has all the layers it may have gets this many rounds to trade them.
    pub n_full_rounds: usize,
    /// The search ends only after a round with this many times the usual seeds finds nothing.
    pub last_effort: usize,
    /// The budget of work reads each cell this often, so that time follows the matrix's size.
    pub reads_per_cell: f64,
    /// A small matrix has this budget, which takes a few seconds.
    pub least_reads: f64,
    /// The share of the budget that one opening may spend.
    pub opening_budget: f64,
    /// After this share no further opening is tried, which leaves most for the winner.
    pub race_budget: f64,
}

pub(crate) const TUNING: Tuning = Tuning {
    degrees_of_freedom: 6.0,
    entry_price: 4.0,
    cell_price: 0.1,
    majority_price: 0.5,
    finest_noise: 0.03,
    finest_background: 1e-3,
    common_share: 0.04,
    n_tied_values: 16,
    widest_step: 0.35,
    spike_share: 0.2,
    step_per_share: 3.5,
    short_line: 8,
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
    new_line_variance: 0.25,
    n_placement_rounds: 3,
    n_seeds: 12,
    same_seed: 0.4,
    seed_size: 4,
    widest_seed: 0.33,
    n_climbs: [64, 192],
    n_held_steps: 5,
    weak_line: 1.5,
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
    n_trials: 6,
    slight_offsets: 0.5,
    n_opening_rounds: 4,
    n_full_rounds: 2,
    last_effort: 2,
    reads_per_cell: 600.0,
    least_reads: 4e8,
    opening_budget: 0.125,
    race_budget: 0.375,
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
