//! Registers of `f64`, on pulp.

use pulp::Simd as _;
use pulp::bytemuck::{Zeroable, cast_slice_mut};

pub(crate) type Vector<F> = <<F as Floats>::Pulp as pulp::Simd>::f64s;

/// Operations on a register of `f64`. Holding `self` proves that the CPU has them.
pub(crate) trait Floats: Copy {
    type Pulp: pulp::Simd;
    const WIDTH: usize = size_of::<Vector<Self>>() / size_of::<f64>();
    /// Whether there is room for larger tiles.
    const HAS_32_REGISTERS: bool = Self::Pulp::REGISTER_COUNT >= 32;

    fn pulp(self) -> Self::Pulp;

    #[inline(always)]
    fn fill(self, value: f64) -> Vector<Self> {
        self.pulp().splat_f64s(value)
    }

    /// Each cell's distance from `shift`, or 0 if it is missing.
    #[inline(always)]
    fn centre(self, cells: Vector<Self>, shift: Vector<Self>) -> Vector<Self> {
        let is_known = self.pulp().equal_f64s(cells, cells);
        self.pulp().select_f64s(is_known, self.sub(cells, shift), self.fill(0.0))
    }

    /// `a * b + c`.
    #[inline(always)]
    fn mul_add(self, a: Vector<Self>, b: Vector<Self>, c: Vector<Self>) -> Vector<Self> {
        // pulp's portable pairs would fuse the two in software, which is about ten times slower.
        match Self::WIDTH {
            2 => self.pulp().add_f64s(self.mul(a, b), c),
            _ => self.pulp().mul_add_f64s(a, b, c),
        }
    }

    #[inline(always)]
    fn sub(self, a: Vector<Self>, b: Vector<Self>) -> Vector<Self> {
        self.pulp().sub_f64s(a, b)
    }

    #[inline(always)]
    fn mul(self, a: Vector<Self>, b: Vector<Self>) -> Vector<Self> {
        self.pulp().mul_f64s(a, b)
    }

    /// The greater of two numbers, neither of which is NaN.
    #[inline(always)]
    fn max(self, a: Vector<Self>, b: Vector<Self>) -> Vector<Self> {
        self.pulp().max_f64s(a, b)
    }

    /// The numbers whose exponent fields are the low bits of each lane.
    #[inline(always)]
    fn low_bits_as_exponents(self, vector: Vector<Self>) -> Vector<Self> {
        let mut vector = [vector];
        for bits in cast_slice_mut::<_, u64>(&mut vector) {
            *bits <<= 52;
        }
        vector[0]
    }

    #[inline(always)]
    fn total(self, vector: Vector<Self>) -> f64 {
        self.pulp().reduce_sum_f64s(vector)
    }

    /// The first `WIDTH` of `values`.
    #[inline(always)]
    fn load(self, values: &[f64]) -> Vector<Self> {
        // SAFETY: the slice is cut to `WIDTH` values, or else this panics.
        unsafe { self.read(values[..Self::WIDTH].as_ptr()) }
    }

    /// Overwrites the first `WIDTH` of `out`.
    #[inline(always)]
    fn store(self, vector: Vector<Self>, out: &mut [f64]) {
        // SAFETY: the slice is cut to `WIDTH` values, or else this panics.
        unsafe { self.write(vector, out[..Self::WIDTH].as_mut_ptr()) }
    }

    /// # Safety
    /// `WIDTH` values must be readable at `values`.
    #[inline(always)]
    unsafe fn read(self, values: *const f64) -> Vector<Self> {
        // SAFETY: the caller's promise. Any bits make a valid register.
        unsafe { values.cast::<Vector<Self>>().read_unaligned() }
    }

    /// # Safety
    /// `WIDTH` values must be writable at `out`.
    #[inline(always)]
    unsafe fn write(self, vector: Vector<Self>, out: *mut f64) {
        // SAFETY: the caller's promise.
        unsafe { out.cast::<Vector<Self>>().write_unaligned(vector) }
    }
}

/// A type of cell.
pub(crate) trait Real: Copy + Send + Sync + Into<f64> {
    /// # Safety
    /// `F::WIDTH` values must be readable at `values`.
    unsafe fn read<F: Floats>(floats: F, values: *const Self) -> Vector<F>;
}

impl Real for f64 {
    #[inline(always)]
    unsafe fn read<F: Floats>(floats: F, values: *const f64) -> Vector<F> {
        // SAFETY: the caller's promise.
        unsafe { floats.read(values) }
    }
}

impl Real for f32 {
    #[inline(always)]
    unsafe fn read<F: Floats>(_: F, values: *const f32) -> Vector<F> {
        let mut vector = [Vector::<F>::zeroed()];
        let lanes = cast_slice_mut::<_, f64>(&mut vector);
        for (at, lane) in lanes.iter_mut().enumerate() {
            // SAFETY: the caller promises a value for each lane.
            *lane = f64::from(unsafe { *values.add(at) });
        }
        vector[0]
    }
}
