//! Where a restart begins.

use rand::RngExt;

use super::embed::Scaling;
use crate::bregman::model::problem::Problem;
use crate::bregman::model::settings::{Settings, Start};
use crate::bregman::steps::side::Memberships;
use crate::matrix::{Axis, Table};
use crate::numeric::kmeans::kmeans;
use crate::runtime::memory::collect;
use crate::runtime::rng::{Rng, stream};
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
        embed: impl FnOnce(Scaling, &mut Rng) -> Result<[Table; 2]>,
    ) -> Result<Self> {
        let scaling = match settings.start {
            Start::KMeans => Some(Scaling::Residual),
            Start::Spectral => Some(Scaling::Graph),
            Start::Random | Start::Given(_) => None,
        };
        let rng = &mut stream(settings.seed, 0);
        let points = scaling.map(|scaling| embed(scaling, rng));
        Ok(Self { problem, settings, points: points.transpose()? })
    }

    pub fn draw(&self, rng: &mut Rng) -> Result<[Memberships; 2]> {
        let mut sides = [self.draw_side(Axis::Rows, rng)?, self.draw_side(Axis::Columns, rng)?];
        for side in &mut sides {
            side.reseed(rng)?;
        }
        Ok(sides)
    }

    fn draw_side(&self, axis: Axis, rng: &mut Rng) -> Result<Memberships> {
        let (n_fibers, n_clusters) =
            (self.problem.shape[axis], self.settings.n_clusters[axis as usize]);
        let labels = match (&self.settings.start, &self.points) {
            (Start::Given(labels), _) => collect(labels[axis as usize].iter().copied())?,
            (_, Some(points)) => {
                kmeans(&points[axis as usize], n_clusters, rng, self.problem.control)?
            }
            _ => collect((0..n_fibers).map(|_| rng.random_range(0..n_clusters as u32)))?,
        };
        if labels.len() != n_fibers || labels.iter().any(|&label| label as usize >= n_clusters) {
            return Err(Error::Invalid("init must give each row and column a cluster".into()));
        }
        Ok(Memberships { n_clusters, labels, shares: None })
    }
}
