//! The choice among the likelihoods.

use serde::{Deserialize, Serialize};

use super::binary::Binary;
use super::continuous::Continuous;
use super::counts::Counts;
use super::intensities::Intensities;
use super::law::{Likelihood, Reweighted};
use super::stats::CellStats;
use crate::kernels::lanes::Lanes;
use crate::runtime::{Error, Result};

/// One of the likelihoods, with its parameters.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Kind {
    /// Any numbers.
    Continuous(Continuous),
    /// Skewed positive numbers, whose logarithms are continuous.
    Intensities(Intensities),
    /// Overdispersed counts, in rows of uneven depth.
    Counts(Counts),
    /// Numbers from 0 to 1.
    Binary(Binary),
}

impl Kind {
    /// The kind that the cells look like.
    fn recognise(stats: &CellStats) -> Self {
        if Binary::suits(stats) {
            Self::Binary(Binary)
        } else if Counts::suits(stats) {
            Self::Counts(Counts::new(stats))
        } else if Intensities::suits(stats) {
            Self::Intensities(Intensities::new(stats))
        } else {
            Self::Continuous(Continuous)
        }
    }

    /// The kind that has this [`Self::name`], or else the one recognised, fitted to the cells.
    pub(crate) fn choose(name: Option<&str>, stats: &CellStats) -> Result<Self> {
        let Some(name) = name else { return Ok(Self::recognise(stats)) };
        Ok(match Self::named(name, [1.0; 2])? {
            Self::Intensities(_) => Self::Intensities(Intensities::new(stats)),
            Self::Counts(_) => Self::Counts(Counts::new(stats)),
            kind => kind,
        })
    }

    /// The kind that has this [`Self::name`] and these [`Self::parameters`].
    pub fn named(name: &str, [first, second]: [f64; 2]) -> Result<Self> {
        let kinds = [
            Self::Continuous(Continuous),
            Self::Intensities(Intensities { floor: first, pseudocount: second }),
            Self::Counts(Counts { usual_total: first }),
            Self::Binary(Binary),
        ];
        let found = kinds.into_iter().find(|kind| kind.name() == name);
        found.ok_or_else(|| Error::Invalid(format!("there is no divergence '{name}'")))
    }

    /// The divergence, as users call it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Continuous(_) => "euclidean",
            Self::Intensities(_) => "log-normal",
            Self::Counts(_) => "kl",
            Self::Binary(_) => "bernoulli",
        }
    }

    /// The floor and the pseudocount of intensities, or the usual total of a row of counts.
    pub fn parameters(self) -> [f64; 2] {
        match self {
            Self::Intensities(Intensities { floor, pseudocount }) => [floor, pseudocount],
            Self::Counts(Counts { usual_total }) => [usual_total, 0.0],
            Self::Continuous(_) | Self::Binary(_) => [0.0; 2],
        }
    }
}

/// Forwards methods by a match, not a pointer, so that they are inlined into vectorised loops.
macro_rules! forward {
    ($($method:ident($($argument:ident: $type:ty),*) -> $result:ty;)+) => {$(
        #[inline(always)]
        fn $method(&self, $($argument: $type),*) -> $result {
            match self {
                Self::Continuous(kind) => kind.$method($($argument),*),
                Self::Intensities(kind) => kind.$method($($argument),*),
                Self::Counts(kind) => kind.$method($($argument),*),
                Self::Binary(kind) => kind.$method($($argument),*),
            }
        }
    )+};
}

impl Likelihood for Kind {
    forward! {
        has_free_noise() -> bool;
        observe(cell: f64) -> f64;
        depth(total: f64) -> f64;
        to_working(cell: f64) -> f64;
        convert_row(cells: &mut [f64]) -> ();
        working_mean(value: f64, depth: f64) -> f64;
        link(mean: f64, n_cells: usize) -> f64;
        cost(x: &Lanes, model: &Lanes, precision: &Lanes) -> Lanes;
        reweight(x: &Lanes, model: &Lanes, weight: &Lanes, precision: &Lanes) -> Reweighted;
        information(value: f64, precision: f64) -> f64;
        damp(step: f32) -> f32;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernels::Simd;
    use crate::kernels::lanes::WIDTH;
    use crate::matrix::{Cells, Values};
    use crate::runtime::Control;

    fn recognised(cell: impl Fn(f64) -> f64) -> &'static str {
        let values: Vec<f64> = (0..2000).map(|at| cell((f64::from(at) + 0.5) / 2000.0)).collect();
        let cells = Cells::dense(Values::F64(&values), 40, Simd::best()).unwrap();
        Kind::recognise(&CellStats::new(cells, &Control::default()).unwrap()).name()
    }

    #[test]
    fn each_kind_is_recognised_from_its_quantiles() {
        assert_eq!(recognised(f64::round), "bernoulli");
        assert_eq!(recognised(|share| (-3.0 * share.ln()).floor()), "kl");
        assert_eq!(recognised(|share| share / (1.0 - share)), "log-normal");
        assert_eq!(
            recognised(|share| (20.0 * share / (1.0 - share)).round().max(10.0)),
            "log-normal"
        );
        assert_eq!(recognised(|share| (5.0 * share).ceil()), "euclidean");
        assert_eq!(recognised(|share| share.ln()), "euclidean");
        assert_eq!(recognised(|share| 4.0 - share.ln()), "euclidean");
    }

    #[test]
    fn each_gradient_is_the_slope_of_its_cost() {
        for (name, x) in [("kl", 0.0), ("kl", 7.0), ("bernoulli", 0.0), ("bernoulli", 1.0)] {
            let kind = Kind::named(name, [1.0; 2]).unwrap();
            let (x, precision) = ([x; WIDTH], [3.0; WIDTH]);
            let cost = |model: f32| kind.cost(&x, &[model; WIDTH], &precision)[0];
            let gradient = kind.reweight(&x, &[0.5; WIDTH], &precision, &precision).gradient[0];
            assert!(((cost(0.49) - cost(0.51)) / 0.02 - gradient).abs() < 2e-3, "{name}");
        }
    }
}
