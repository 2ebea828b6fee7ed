//! What a cell is expected to be where no layer lies: offsets, scales and a law of noise.

use super::corrections;
use super::data::Data;
use super::density::Density;
use super::loss::Loss;
use super::price::Spread;
use crate::Result;
use crate::cells::Axis;
use crate::memory::{collect, zeros};

/// No layer's noise is finer than this share of the background's.
const FINEST: f32 = 0.03;
/// What a cell tells about the logarithm of its line's scale, under Student's loss.
pub(super) const SCALE_INFORMATION: f64 = 1.3;

/// The background of the rows, or of the columns. A line that needs no correction has zeros.
#[derive(Debug, Clone, PartialEq)]
pub struct Margin {
    /// What each line adds to the level.
    pub offsets: Vec<f32>,
    /// The logarithm of what each multiplies the noise by.
    pub log_scales: Vec<f32>,
    /// Lines with one value throughout, among continuous data. Their cells count as missing.
    pub blanks: Vec<u32>,
}

impl Margin {
    pub(super) fn plain(data: &Data, axis: Axis) -> Result<Self> {
        let len = data.shape()[axis];
        let mut blanks = Vec::new();
        // On short lines, a few equal values are no sign of a dead sensor.
        if !data.frame.is_spiked() && data.shape()[axis.other()] >= 8 {
            let is_blank = |line: &&u32| data.planes.only_value(axis, **line as usize).is_some();
            blanks.extend(data.everyone[axis].iter().filter(is_blank));
        }
        Ok(Self { offsets: zeros(len)?, log_scales: zeros(len)?, blanks })
    }

    pub(super) fn is_plain(&self) -> bool {
        self.offsets.iter().chain(&self.log_scales).all(|&value| value == 0.0)
    }
}

/// The model of the cells without any layer.
#[derive(Debug, Clone, PartialEq)]
pub struct Background {
    /// The value of a cell whose lines have no offsets.
    pub level: f32,
    /// Of the rows, and of the columns.
    pub margins: [Margin; 2],
    /// The law of the residuals. Only Student's loss has one.
    pub density: Density,
    /// One over each line's scale, or 0 if it is blank.
    pub(super) sharpness: [Vec<f32>; 2],
    /// The information in a cell goes with the product of its lines' weights.
    pub(super) weights: [Vec<f32>; 2],
}

impl Background {
    /// A background from its parameters.
    pub fn new(loss: Loss, level: f32, margins: [Margin; 2], density: Density) -> Result<Self> {
        let derive = |axis: Axis| -> Result<_> {
            let margin = &margins[axis];
            let mut sharpness = collect(margin.log_scales.iter().map(|scale| (-scale).exp()))?;
            let weights = match loss {
                Loss::Poisson => collect(margin.offsets.iter().map(|a| (a + 0.5 * level).exp()))?,
                _ => collect(sharpness.iter().map(|sharp| sharp * sharp))?,
            };
            margin.blanks.iter().for_each(|&line| sharpness[line as usize] = 0.0);
            Ok((sharpness, weights))
        };
        let (rows, columns) = (derive(Axis::Rows)?, derive(Axis::Columns)?);
        let (sharpness, weights) = ([rows.0, columns.0], [rows.1, columns.1]);
        Ok(Self { level, margins, density, sharpness, weights })
    }

    /// The background from which a fit starts.
    pub(super) fn plain(data: &Data, mean: f64) -> Result<Self> {
        let level = match data.loss {
            Loss::Student => 0.0,
            Loss::Poisson => mean.ln(),
            Loss::Bernoulli => (mean / (1.0 - mean)).ln(),
        };
        let margins = [Margin::plain(data, Axis::Rows)?, Margin::plain(data, Axis::Columns)?];
        let level = (level as f32).clamp(-data.loss.bound(), data.loss.bound());
        Self::new(data.loss, level, margins, Density::student(1.0))
    }

    /// The same without scales, and without offsets that are slight beside the noise, if it has any.
    pub(super) fn simplified(&self, loss: Loss) -> Result<Option<Self>> {
        let mut margins = self.margins.clone();
        for margin in margins.iter_mut().filter(|_| loss == Loss::Student) {
            margin.log_scales.fill(0.0);
            let size = Spread::of_nonzero(&margin.offsets).variance().sqrt();
            if size < 0.5 * f64::from(self.density.spread) {
                margin.offsets.fill(0.0);
            }
        }
        (margins != self.margins)
            .then(|| Self::new(loss, self.level, margins, self.density.clone()))
            .transpose()
    }

    /// The least noise that a layer may claim.
    pub(super) fn floor(&self, data: &Data) -> f32 {
        (FINEST * self.density.spread).max(data.frame.grain())
    }

    /// What a usual line of `axis` tells about its offset, and about its log scale.
    pub(super) fn information(&self, loss: Loss, axis: Axis) -> [f64; 2] {
        let sum = |axis: Axis| self.weights[axis].iter().map(|&w| f64::from(w)).sum::<f64>();
        let logarithms = self.weights[axis].iter().map(|&weight| f64::from(weight.ln()));
        let usual = (logarithms.sum::<f64>() / self.weights[axis].len() as f64).exp();
        let unit = match loss {
            Loss::Student => f64::from(self.density.spread).powi(-2),
            Loss::Poisson => 1.0,
            Loss::Bernoulli => 0.5 / (1.0 + f64::from(self.level).cosh()),
        };
        [
            unit * usual * sum(axis.other()),
            SCALE_INFORMATION * self.weights[axis.other()].len() as f64,
        ]
    }

    pub(super) fn n_corrections(&self) -> usize {
        let vectors = self.margins.iter().flat_map(|margin| [&margin.offsets, &margin.log_scales]);
        vectors.flatten().filter(|&&value| value != 0.0).count()
    }

    pub(super) fn price(&self, loss: Loss) -> f64 {
        let of_axis = |axis: Axis| {
            let Margin { offsets, log_scales, .. } = &self.margins[axis];
            let of_vector = |(values, information): (&Vec<f32>, f64)| {
                corrections::price(&Spread::of_nonzero(values), values.len(), information)
            };
            [offsets, log_scales].into_iter().zip(self.information(loss, axis)).map(of_vector)
        };
        Axis::BOTH.into_iter().flat_map(of_axis).sum()
    }
}
