//! What a cell is expected to be where no layer lies: offsets, scales and a law of noise.

use super::data::Data;
use super::density::Density;
use super::ties::Ties;
use crate::matrix::Axis;
use crate::overlap::likelihood::student::SCALE_INFORMATION;
use crate::overlap::likelihood::{Kind, Likelihood};
use crate::overlap::tuning::TUNING;
use crate::runtime::memory::{collect, zeros};
use crate::runtime::{Error, Result};

/// The background of the rows, or of the columns. A fiber that needs no correction has zeros.
#[derive(Debug, Clone, PartialEq)]
pub struct Margin {
    /// What each fiber adds to the level.
    pub offsets: Vec<f32>,
    /// The logarithm of what each multiplies the noise by. For counts, that of the root of a
    /// column's dispersion.
    pub log_scales: Vec<f32>,
    /// Fibers with one value throughout, among continuous data. Their cells count as missing.
    pub blanks: Vec<u32>,
    /// The fibers' common values, one of each fiber at a time. Empty if the pooled law serves.
    pub ties: Vec<Ties>,
}

impl Margin {
    pub(crate) fn plain(data: &Data, axis: Axis, ties: Vec<Ties>) -> Result<Self> {
        let len = data.shape()[axis];
        let mut blanks = Vec::new();
        // On short fibers, a few equal values are no sign of a dead sensor.
        if !data.frame.is_spiked() && data.shape()[axis.other()] >= TUNING.short_fiber {
            let is_blank = |fiber: &&u32| data.planes.only_value(axis, **fiber as usize).is_some();
            blanks.extend(data.all_fibers[axis].iter().filter(is_blank));
        }
        Ok(Self { offsets: zeros(len)?, log_scales: zeros(len)?, blanks, ties })
    }

    pub(crate) fn is_plain(&self) -> bool {
        self.offsets.iter().chain(&self.log_scales).all(|&value| value == 0.0)
    }
}

/// The model of the cells without any layer.
#[derive(Debug, Clone, PartialEq)]
pub struct Background {
    pub(crate) kind: Kind,
    /// The value of a cell whose fibers have no offsets.
    pub level: f32,
    /// Of the rows, and of the columns.
    pub margins: [Margin; 2],
    /// The law of the residuals, if the noise is free.
    pub density: Density,
    pub(crate) usual_precision: f64,
    /// One over each fiber's scale, or 0 if it is blank.
    pub(crate) inverse_scales: [Vec<f32>; 2],
    /// The information in a cell goes with the product of its fibers' weights.
    pub(crate) weights: [Vec<f32>; 2],
}

impl Background {
    /// A background from its parameters.
    pub fn new(kind: Kind, level: f32, margins: [Margin; 2], density: Density) -> Result<Self> {
        let log_scales = &margins[Axis::Columns].log_scales;
        let mean = log_scales.iter().copied().map(f64::from).sum::<f64>() / log_scales.len() as f64;
        let usual_precision = (-2.0 * mean).exp();
        let information =
            |offset: f32, precision| kind.information(f64::from(level + offset), precision);
        let derive = |axis: Axis| -> Result<_> {
            let margin = &margins[axis];
            let fits = |values: &Vec<f32>| values.len() == margin.offsets.len();
            if !margin.ties.iter().all(|ties| fits(&ties.values) && fits(&ties.shares)) {
                return Err(Error::Invalid("a damaged table of ties".into()));
            }
            let mut inverse_scales = collect(margin.log_scales.iter().map(|scale| (-scale).exp()))?;
            let weight = |(&offset, inverse): (&f32, &f32)| match axis {
                Axis::Columns => information(offset, f64::from(inverse * inverse)) as f32,
                Axis::Rows => {
                    let own = information(offset, usual_precision * f64::from(inverse * inverse));
                    (own / information(0.0, usual_precision)) as f32
                }
            };
            let weights = collect(margin.offsets.iter().zip(&inverse_scales).map(weight))?;
            margin.blanks.iter().for_each(|&fiber| inverse_scales[fiber as usize] = 0.0);
            Ok((inverse_scales, weights))
        };
        let (rows, columns) = (derive(Axis::Rows)?, derive(Axis::Columns)?);
        let (inverse_scales, weights) = ([rows.0, columns.0], [rows.1, columns.1]);
        Ok(Self { kind, level, margins, density, usual_precision, inverse_scales, weights })
    }

    /// The information in a usual cell that a layer raises by `effect`, beside one that it does
    /// not.
    pub(crate) fn relative_information(&self, effect: f64) -> f64 {
        let at =
            |effect| self.kind.information(f64::from(self.level) + effect, self.usual_precision);
        at(effect) / at(0.0)
    }

    pub(crate) fn has_ties(&self) -> bool {
        self.margins.iter().any(|margin| !margin.ties.is_empty())
    }

    /// The least noise that a layer may claim.
    pub(crate) fn least_noise(&self, data: &Data) -> f32 {
        (TUNING.finest_noise * self.density.scale).max(data.frame.resolution)
    }

    /// What a usual fiber of `axis` with this `noise` tells about its offset, and about its log
    /// scale.
    pub(crate) fn information(&self, axis: Axis, noise: f32) -> [f64; 2] {
        let sum = |axis: Axis| self.weights[axis].iter().map(|&w| f64::from(w)).sum::<f64>();
        let logarithms = self.weights[axis].iter().map(|&weight| f64::from(weight.ln()));
        let usual = (logarithms.sum::<f64>() / self.weights[axis].len() as f64).exp();
        [
            usual * sum(axis.other()) / f64::from(noise).powi(2),
            f64::from(SCALE_INFORMATION) * self.weights[axis.other()].len() as f64,
        ]
    }

    pub(crate) fn n_corrections(&self) -> usize {
        let vectors = self.margins.iter().flat_map(|margin| [&margin.offsets, &margin.log_scales]);
        vectors.flatten().filter(|&&value| value != 0.0).count()
    }
}
