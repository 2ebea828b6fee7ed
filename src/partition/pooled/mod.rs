//! The model for wide tables. A view gives each sample one cluster, and each of its features has a
//! mean in each cluster and one variance.
//!
//! Given the clusters, the criterion is then a sum over the features. A view of d features among D
//! also pays for its samples' labels, and −2 ln(d / D) for each feature. Unclustered features pay
//! nothing, which is what keeps noise from growing views.

mod features;
mod local_search;
mod memo;
mod rows;
mod seeds;
mod state;

use rayon::prelude::*;

use super::fitted::{Chain, Partition, View, choose_chain};
use super::settings::Settings;
use crate::kernels::Simd;
use crate::matrix::Table;
use crate::mixture::{Candidate, Fit, Mixture, Shape};
use crate::runtime::rng::stream;
use crate::runtime::{Control, Result};
use features::Features;
use local_search::{LocalSearch, Shared};
use state::State;

pub(super) fn search(
    table: &Table,
    settings: &Settings,
    simd: Simd,
    control: &Control,
) -> Result<Partition> {
    let data = &Features::new(table, settings, simd, control)?;
    let seeds = control.within(0.5, || seeds::find_seeds(data, &mut stream(settings.seed, 0)))?;
    let shared = &Shared::new(data, seeds);
    let unclustered: f64 = (0..table.width()).map(|feature| data.unclustered(feature)).sum();
    let run = |(number, start): (usize, &Vec<u32>)| {
        let search = LocalSearch::run(shared, start, settings.rng(number))?;
        control.advance(1.0 / settings.starts.len() as f64);
        Ok(search)
    };
    let searches = settings
        .starts
        .par_iter()
        .enumerate()
        .with_max_len(1)
        .map(run)
        .collect::<Result<Vec<_>>>()?;

    let best =
        &searches[choose_chain(&Vec::from_iter(searches.iter().map(|search| -search.merit())))];
    let to_chain = |search: &LocalSearch| Chain {
        labels: search.state.owners.iter().map(|owner| owner.map_or(-1, |at| at as i64)).collect(),
        trace: search.merits.iter().map(|merit| unclustered - merit).collect(),
        cost: -search.merit(),
    };
    Ok(Partition {
        views: (0..best.state.views.len())
            .map(|at| describe(data, &best.state, at))
            .collect::<Result<_>>()?,
        criterion: unclustered - best.merit(),
        chains: searches.iter().map(to_chain).collect(),
    })
}

/// The view as a diagonal mixture whose components have the same variances.
fn describe(data: &Features, state: &State, view: usize) -> Result<View> {
    let (candidate, columns) = (&state.views[view], state.members(view));
    let (sizes, explained) =
        (&candidate.grouping.sizes, data.take(&columns)?.explain(&candidate.grouping)?);
    let weights = sizes.iter().map(|&size| size as f64 / data.n_samples() as f64).collect();
    let variances = Table::from_fn(sizes.len(), columns.len(), |_, at| explained.variances[at])?;
    let mixture = Mixture::new(Shape::Diagonal, weights, explained.means.transposed()?, variances)?;

    let n_parameters = (sizes.len() + 1) * columns.len() + sizes.len() - 1;
    let of_features: f64 =
        columns.iter().map(|&at| data.unclustered(at) - candidate.gains[at]).sum();
    let of_cells: f64 = (columns.iter().zip(&explained.variances))
        .map(|(&at, variance)| data.deviance(at, *variance))
        .sum();
    let chosen = Candidate {
        shape: Shape::Diagonal,
        n_components: sizes.len(),
        log_likelihood: -0.5 * (of_cells + candidate.grouping.cost(0.0)),
        n_parameters,
        criterion: of_features + candidate.cost + state.naming_cost(columns.len()),
        is_admitted: true,
        has_converged: true,
    };
    let history = vec![chosen.log_likelihood];
    let alone = columns.iter().map(|&at| data.unclustered(at)).sum();
    Ok(View { columns, alone, fit: Fit { mixture, chosen, history, candidates: vec![chosen] } })
}
