//! What the covariates add to each column, on the link scale.

use crate::kernels::lanes::{WIDTH, gather, lanes};
use crate::matrix::{Axis, Table, Table32, update_rows};
use crate::overlap::likelihood::Likelihood;
use crate::overlap::model::data::Data;
use crate::overlap::tuning::TUNING;
use crate::runtime::Result;
use crate::runtime::memory::{collect, zeros};
use crate::runtime::parallel::grain;

/// For each column, its coefficients on an orthonormal `design` whose first column is constant.
/// That one's is left at 0, for the offsets. A row's counts are expected to follow its `depths`.
pub(crate) fn effects(data: &Data, design: &Table, depths: &[f64]) -> Result<Table> {
    let ([n_rows, n_columns], kind) = (data.shape(), data.frame.kind);
    let basis = Table32::from_fn(n_rows, design.width(), |i, k| design[i][k] as f32)?;
    let exposures = collect(depths.iter().map(|depth| depth.ln() as f32))?;
    let n_steps = TUNING.n_fresh_passes * TUNING.n_newton_steps;
    let mut effects = Table::zeros(n_columns, design.width())?;
    let grain = grain(n_steps * basis.values().len());
    update_rows(&mut effects, grain, data.control, |columns, effects| {
        let (mut gradients, mut weights) = (zeros::<f32>(n_rows)?, zeros::<f32>(n_rows)?);
        for (column, effects) in columns.zip(effects.chunks_exact_mut(design.width())) {
            let mut coefficients = vec![0.0; design.width()];
            for _ in 0..n_steps {
                let values = basis.times(&coefficients)?;
                for rows in data.all_fibers[Axis::Rows].chunks(WIDTH) {
                    let x = data.planes.read(Axis::Columns, column, rows);
                    let [own, exposure] = [&values, &exposures].map(|all| gather(all, rows, 0.0));
                    let terms = kind.reweight(
                        &lanes!(|k| if x[k].is_nan() { 0.0 } else { x[k] }),
                        &lanes!(|k| own[k] + exposure[k]),
                        &lanes!(|k| f32::from(!x[k].is_nan())),
                        &[0.0; WIDTH],
                    );
                    let run = rows[0] as usize..rows[0] as usize + rows.len();
                    gradients[run.clone()].copy_from_slice(&terms.gradient[..rows.len()]);
                    weights[run].copy_from_slice(&terms.weight[..rows.len()]);
                }
                // Projecting each cell's own Newton step is exact for levels, and needs no solve.
                let ridge = TUNING.annealing * weights.iter().sum::<f32>() / n_rows as f32;
                let steps = gradients.iter().zip(&weights).map(|(g, w)| g / (w + ridge).max(1e-20));
                let steps = basis.times(&basis.weighted_sum(steps))?;
                let step = basis.weighted_sum(steps.iter().map(|&step| kind.damp(step)));
                coefficients.iter_mut().zip(step).for_each(|(own, step)| *own += step);
            }
            effects.iter_mut().zip(coefficients).skip(1).for_each(|(x, own)| *x = f64::from(own));
        }
        Ok(())
    })?;
    Ok(effects)
}
