//! A layer with echoes: a direction in the low-rank term, in which every row has an activity and
//! every column a weight. Its members are the fibers that stand apart from the others.

/// Where a factor's search starts.
pub(crate) struct Seed {
    /// A row's activity is the product of this with its scores.
    pub direction: Vec<f32>,
    /// The activity above which a row is a member, if the seed says.
    pub threshold: Option<f32>,
    /// The columns' weights, unless they are the differences between the members and the others.
    pub weights: Option<Vec<f32>>,
    /// Whether the weights are given the other factors, and so sparser than any difference is.
    pub is_partial: bool,
}

pub(crate) struct Factor {
    pub direction: Vec<f32>,
    pub activities: Vec<f32>,
    pub threshold: f32,
    /// The member rows and columns, ascending.
    pub members: [Vec<u32>; 2],
    /// The rows' membership, weighted, without the background, and with a length of 1.
    pub contrast: Vec<f32>,
    /// The product of each member column with the contrast, in standard errors.
    pub differences: Vec<f32>,
    /// Every column's weight, on the scale of the differences.
    pub weights: Vec<f32>,
    /// The weight below which no column is a member.
    pub least_weight: f32,
    /// The share of the activities' variance that lies between the members and the others.
    pub separation: f64,
    /// The members' share of the squared weights.
    pub specificity: f64,
}
