//! Where a restart begins.

use rand::RngExt;

use super::embed::Scaling;
use super::kmeans::kmeans;
use crate::bregman::model::problem::Problem;
use crate::bregman::model::settings::{Settings, Start};
use crate::bregman::steps::side::Memberships;
use crate::matrix::{Axis, Table};
use crate::runtime::memory::collect;
use crate::runtime::rng::{Generator, stream};
use crate::runtime::{Error, Result};

pub(crate) struct Starter<'a> {
    problem: &'a Problem<'a>,
    settings: &'a Settings,
    /// A point for each row and each column, found once for all restarts.
    points: Option<[Table; 2]>,
}

impl<'a> Starter<'a> {
    pub fn new(
        problem: &'a Problem<'a>,
        settings: &'a Settings,
        embed: impl FnOnce(Scaling, &mut Generator) -> Result<[Table; 2]>,
    ) -> Result<Self> {
        let scaling = match settings.start {
            Start::KMeans => Some(Scaling::Residual),
            Start::Spectral => Some(Scaling::Graph),
            Start::Random | Start::Given(_) => None,
        };
        let generator = &mut stream(settings.seed, 0);
        let points = scaling.map(|scaling| embed(scaling, generator));
        Ok(Self { problem, settings, points: points.transpose()? })
    }

    pub fn draw(&self, generator: &mut Generator) -> Result<[Memberships; 2]> {
        let mut sides =
            [self.draw_side(Axis::Rows, generator)?, self.draw_side(Axis::Columns, generator)?];
        for side in &mut sides {
            side.reseed(generator)?;
        }
        Ok(sides)
    }

    fn draw_side(&self, axis: Axis, generator: &mut Generator) -> Result<Memberships> {
        let &Problem { simd, control, .. } = self.problem;
        let (n_lines, n_clusters) =
            (self.problem.shape[axis], self.settings.n_clusters[axis as usize]);
        let labels = match (&self.settings.start, &self.points) {
            (Start::Given(labels), _) => collect(labels[axis as usize].iter().copied())?,
            (_, Some(points)) => {
                kmeans(&points[axis as usize], n_clusters, generator, simd, control)?
            }
            _ => collect((0..n_lines).map(|_| generator.random_range(0..n_clusters as u32)))?,
        };
        if labels.len() != n_lines || labels.iter().any(|&label| label as usize >= n_clusters) {
            return Err(Error::Invalid("init must give each row and column a cluster".into()));
        }
        Ok(Memberships { n_clusters, labels, shares: None })
    }
}
