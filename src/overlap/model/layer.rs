//! One co-cluster: its members, and the value `level + a_row + b_column + u_row · v_column`.

use crate::matrix::{Axis, for_common};
use crate::runtime::{Error, Result};

/// Which of a layer's coefficients may differ from 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Pattern {
    pub(crate) has_shifts: [bool; 2],
    pub(crate) has_slopes: bool,
}

impl Pattern {
    pub(crate) const CONSTANT: Self = Self::new(false, false, false);
    pub(crate) const ADDITIVE: Self = Self::new(true, true, false);
    pub(crate) const MULTIPLICATIVE: Self = Self::new(false, false, true);
    pub(crate) const NAMED: [(&str, Self); 7] = [
        ("constant", Self::CONSTANT),
        ("constant-rows", Self::new(true, false, false)),
        ("constant-columns", Self::new(false, true, false)),
        ("additive", Self::ADDITIVE),
        ("multiplicative", Self::MULTIPLICATIVE),
        ("affine-rows", Self::new(true, false, true)),
        ("affine-columns", Self::new(false, true, true)),
    ];

    const fn new(row_shifts: bool, column_shifts: bool, has_slopes: bool) -> Self {
        Self { has_shifts: [row_shifts, column_shifts], has_slopes }
    }

    /// Each fiber of `axis` shifts and scales one profile.
    pub(crate) fn affine(axis: Axis) -> Self {
        Self::new(axis == Axis::Rows, axis == Axis::Columns, true)
    }

    /// The pattern that has this [`Self::name`].
    pub fn named(name: &str) -> Result<Self> {
        let found = Self::NAMED.iter().find(|(known, _)| *known == name);
        found.map(|named| named.1).ok_or_else(|| Error::Invalid(format!("no pattern '{name}'")))
    }

    /// What users call it.
    pub fn name(self) -> &'static str {
        Self::NAMED.iter().find(|named| named.1 == self).expect("every pattern is named").0
    }

    pub(crate) fn is_affine(self) -> bool {
        self.has_slopes && self.has_shifts != [false; 2]
    }

    /// How many coefficients a member of `axis` has.
    pub(crate) fn n_free(self, axis: Axis) -> usize {
        usize::from(self.has_shifts[axis]) + usize::from(self.has_slopes)
    }
}

/// A layer's rows, or its columns.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Side {
    /// Ascending.
    pub members: Vec<u32>,
    /// What each member adds.
    pub shifts: Vec<f32>,
    /// What each multiplies the other side's slopes by.
    pub slopes: Vec<f32>,
}

impl Side {
    /// Members whose coefficients are all 0.
    pub(crate) fn flat(members: Vec<u32>) -> Self {
        Self { shifts: vec![0.0; members.len()], slopes: vec![0.0; members.len()], members }
    }

    pub(crate) fn len(&self) -> usize {
        self.members.len()
    }

    /// The mean square of the effect on a fiber that crosses these with a `shift` and a `slope`.
    pub(crate) fn power(&self, shift: f32, slope: f32) -> f64 {
        let effects = self.shifts.iter().zip(&self.slopes).map(|(b, v)| shift + b + slope * v);
        effects.map(|effect| f64::from(effect).powi(2)).sum::<f64>() / self.len() as f64
    }

    pub(crate) fn push(&mut self, member: u32, shift: f32, slope: f32) {
        self.members.push(member);
        self.shifts.push(shift);
        self.slopes.push(slope);
    }
}

/// A co-cluster, with the model of its cells.
#[derive(Debug, Clone, PartialEq)]
pub struct Layer {
    /// Which coefficients it has.
    pub pattern: Pattern,
    /// What it adds to every cell.
    pub level: f32,
    /// The scale of its cells' noise.
    pub noise: f32,
    /// Its rows and its columns.
    pub sides: [Side; 2],
}

/// A set of rows and a set of columns, each ascending.
pub(crate) type Rectangle = [Vec<u32>; 2];

impl Layer {
    /// A layer that has no effect yet.
    pub(crate) fn flat(rectangle: Rectangle, pattern: Pattern, noise: f32) -> Self {
        Self { pattern, level: 0.0, noise, sides: rectangle.map(Side::flat) }
    }

    pub(crate) fn members(&self) -> [&[u32]; 2] {
        self.sides.each_ref().map(|side| &side.members[..])
    }

    pub(crate) fn rectangle(&self) -> Rectangle {
        self.members().map(<[u32]>::to_vec)
    }

    /// The fibers that either has.
    pub(crate) fn union(&self, other: &Self) -> Rectangle {
        Axis::BOTH.map(|axis| {
            let mut either = [self.members()[axis], other.members()[axis]].concat();
            either.sort_unstable();
            either.dedup();
            either
        })
    }

    pub(crate) fn n_cells(&self) -> usize {
        self.sides[0].len() * self.sides[1].len()
    }

    /// The mean square of its effect on a usual member of `axis`. Each member counts by its own, so
    /// that many faint ones cannot lower it.
    pub(crate) fn power(&self, axis: Axis) -> f64 {
        let (own, across) = (&self.sides[axis], &self.sides[axis.other()]);
        let powers =
            own.shifts.iter().zip(&own.slopes).map(|(a, &u)| across.power(self.level + a, u));
        let (sum, squares) =
            powers.fold((1e-30, 0.0), |(sum, squares), p| (sum + p, squares + p * p));
        squares / sum
    }

    pub(crate) fn meets(&self, other: &Self) -> bool {
        n_shared_cells(self.members(), other.members()) > 0
    }

    /// Many coefficients give the same values. This takes those with centred shifts, and with
    /// column slopes whose mean square is 1 and whose mean is not negative.
    pub(crate) fn normalise(&mut self) {
        for axis in Axis::BOTH.into_iter().filter(|&axis| self.pattern.has_shifts[axis]) {
            let centre = centre(&mut self.sides[axis.other()].slopes);
            let side = &mut self.sides[axis];
            side.shifts.iter_mut().zip(&side.slopes).for_each(|(a, u)| *a += u * centre);
            self.level += self::centre(&mut side.shifts);
        }
        let [rows, columns] = &mut self.sides;
        let size =
            (columns.slopes.iter().map(|v| v * v).sum::<f32>() / columns.len() as f32).sqrt();
        if size > 1e-12 && size.is_finite() {
            let is_centred = self.pattern.has_shifts[Axis::Rows];
            let size = size.copysign(mean(if is_centred { &rows.slopes } else { &columns.slopes }));
            columns.slopes.iter_mut().for_each(|v| *v /= size);
            rows.slopes.iter_mut().for_each(|u| *u *= size);
        }
    }
}

pub(crate) fn mean(values: &[f32]) -> f32 {
    (values.iter().map(|&value| f64::from(value)).sum::<f64>() / values.len().max(1) as f64) as f32
}

/// Takes the mean out of `values`, and returns it.
fn centre(values: &mut [f32]) -> f32 {
    let centre = mean(values);
    values.iter_mut().for_each(|value| *value -= centre);
    centre
}

pub(crate) fn n_shared(a: &[u32], b: &[u32]) -> usize {
    let mut count = 0;
    for_common(a, b, |_, _| count += 1);
    count
}

fn n_shared_cells(a: [&[u32]; 2], b: [&[u32]; 2]) -> usize {
    match n_shared(a[0], b[0]) {
        0 => 0,
        n_rows => n_rows * n_shared(a[1], b[1]),
    }
}

/// The share of two rectangles' cells that both have.
pub(crate) fn jaccard(a: [&[u32]; 2], b: [&[u32]; 2]) -> f64 {
    let shared = n_shared_cells(a, b);
    shared as f64 / (a[0].len() * a[1].len() + b[0].len() * b[1].len() - shared).max(1) as f64
}
