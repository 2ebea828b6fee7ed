//! Gives blocks their activities and weights.

use super::finding::{Finding, complete};
use crate::matrix::{Axis, Table, Table32, dot, normalise};
use crate::numeric::svd::Operator;
use crate::overlap::model::layer::{Layer, Side};
use crate::overlap::model::low_rank::LowRank;
use crate::overlap::refit::belonging::Belonging;
use crate::runtime::Result;
use crate::runtime::memory::collect;

/// Enough for the leading row profile of an effect whose rank is at most three.
const N_PROFILE_STEPS: usize = 10;

/// Reports blocks. Weights and activities are by least squares, so that a block which shares fibers
/// with another does not take on its effect.
pub(crate) fn report(
    low_rank: &LowRank,
    design: &Table,
    layers: &[Layer],
    belongings: Vec<[Belonging; 2]>,
    savings: &[f64],
) -> Result<Vec<Finding>> {
    let (matrix, working) = (&low_rank.matrix, low_rank.matrix.working);
    let ([n_rows, n_columns], control) = (working.shape(), working.control);
    let mut findings = Vec::new();
    let mut profiles = Table32::zeros(n_rows, layers.len())?;
    for (at, ([rows, columns], layer)) in belongings.into_iter().zip(layers).enumerate() {
        let layer = Layer { sides: [rows.side, columns.side], ..*layer };
        for (&row, value) in layer.members()[0].iter().zip(row_profile(&layer)) {
            profiles[row as usize][at] = value;
        }
        findings.push(Finding {
            layer,
            saving: savings[at],
            evidence: [rows.evidence, columns.evidence],
            differences: Vec::new(),
            activities: Vec::new(),
            weights: Vec::new(),
            projection: Vec::new(),
            baseline: Vec::new(),
        });
    }
    if findings.is_empty() {
        return Ok(findings);
    }
    profiles.scale_rows(&matrix.weights[0]);
    profiles.project_out(&matrix.bases[0], control)?;
    let weights = matrix.uncentred_times(Axis::Columns, profiles.over_gram(1.0, control)?)?;
    let mut loadings = Table32::zeros(n_columns, layers.len())?;
    for (at, finding) in findings.iter().enumerate() {
        let columns = finding.layer.members()[1].iter().map(|&column| column as usize);
        columns.for_each(|column| loadings[column][at] = weights[column][at]);
    }
    loadings.project_out(&matrix.bases[1], control)?;
    let readers = loadings.over_gram(1.0, control)?;
    let mut activities = matrix.times(Axis::Rows, &readers)?;
    activities.divide_rows(&matrix.weights[0]);
    let usual_row = matrix.weights[0].iter().sum::<f32>() / n_rows as f32;
    for (at, finding) in findings.iter_mut().enumerate() {
        finding.activities = activities.column(at)?;
        let others =
            finding.activities.iter().zip(&finding.evidence[0]).filter(|pair| *pair.1 <= 0.0);
        let n_others = (n_rows - finding.layer.sides[0].len()).max(1);
        let off = others.map(|pair| pair.0).sum::<f32>() / n_others as f32;
        finding.activities.iter_mut().for_each(|activity| *activity -= off);
        let per_noise = usual_row / low_rank.noise.sqrt();
        finding.weights = collect(weights.rows().map(|row| row[at] * per_noise))?;
        let projection =
            readers.rows().zip(&matrix.weights[1]).map(|(row, w)| f64::from(row[at] * w));
        finding.projection = collect(projection)?;
    }
    complete(&mut findings, working, design)?;
    Ok(findings)
}

/// How strongly a `layer` acts in each of its rows, with a mean square of 1 and a mean of 0 or
/// more.
fn row_profile(layer: &Layer) -> Vec<f32> {
    // The effect on the fibers of one side, summed with a weight for each fiber across.
    let times = |own: &Side, across: &Side, weights: &[f32]| -> Vec<f32> {
        let total: f32 = weights.iter().sum();
        let (shift, slope) = (dot(&across.shifts, weights), dot(&across.slopes, weights));
        let terms = own.shifts.iter().zip(&own.slopes);
        let mut sums: Vec<f32> =
            terms.map(|(a, u)| (layer.level + a) * total + shift + u * slope).collect();
        normalise(&mut sums);
        sums
    };
    let [rows, columns] = &layer.sides;
    let mut profile: Vec<f32> =
        rows.shifts.iter().zip(&rows.slopes).map(|(a, u)| 1.0 + a + u).collect();
    for _ in 0..N_PROFILE_STEPS {
        profile = times(rows, columns, &times(columns, rows, &profile));
    }
    let scale = (rows.len() as f32).sqrt().copysign(profile.iter().sum());
    profile.iter().map(|value| value * scale).collect()
}
