//! Allocations that return an error where `Vec` would abort the process.

use bytemuck::Zeroable;

use super::error::{Error, Result};

/// An empty vector with room for `capacity` values.
pub(crate) fn with_capacity<T>(capacity: usize) -> Result<Vec<T>> {
    let mut values = Vec::new();
    values.try_reserve_exact(capacity)?;
    Ok(values)
}

/// Whether the system would grant `len` floats. Asking first spares a long wait for a refusal.
pub(crate) fn has_room_for(len: usize) -> bool {
    with_capacity::<f64>(len).map(std::hint::black_box).is_ok()
}

/// A vector of `len` default values.
pub(crate) fn zeros<T: Clone + Default>(len: usize) -> Result<Vec<T>> {
    let mut values = with_capacity(len)?;
    values.resize(len, T::default());
    Ok(values)
}

/// A vector of `len` zeros, whose pages the system makes only as they are written. So the threads
/// that fill it share that cost.
pub(crate) fn lazy_zeros<T: Zeroable>(len: usize) -> Result<Vec<T>> {
    bytemuck::try_zeroed_vec(len).map_err(|()| Error::OutOfMemory)
}

/// A vector of all the `values`.
pub fn collect<T>(values: impl ExactSizeIterator<Item = T>) -> Result<Vec<T>> {
    let mut collected = with_capacity(values.len())?;
    collected.extend(values);
    Ok(collected)
}

/// Makes room for `extra` more values in a vector that may grow very large.
///
/// Allocators copy a block to grow it unless it has a mapping of its own, which is certain only
/// from 32 MiB. So a large vector jumps there. Pages that are never written cost nothing.
pub(crate) fn make_room<T>(values: &mut Vec<T>, extra: usize) -> Result<()> {
    let is_large = size_of_val(&values[..]) > 1 << 16;
    let least = if is_large { (33 << 20) / size_of::<T>() } else { 0 };
    Ok(values.try_reserve(extra.max(least.saturating_sub(values.len())))?)
}

/// The first `len` slots of a reusable buffer, which grows as needed and keeps stale contents.
#[inline(always)]
pub(crate) fn slots<T: Clone + Default>(buffer: &mut Vec<T>, len: usize) -> Result<&mut [T]> {
    if buffer.len() < len {
        grow(buffer, len)?;
    }
    Ok(&mut buffer[..len])
}

#[cold]
fn grow<T: Clone + Default>(buffer: &mut Vec<T>, len: usize) -> Result<()> {
    buffer.try_reserve(len - buffer.len())?;
    buffer.resize(len, T::default());
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_impossible_request_is_an_error() {
        assert_eq!(zeros::<u64>(1 << 58), Err(Error::OutOfMemory));
        assert_eq!(lazy_zeros::<u64>(1 << 58), Err(Error::OutOfMemory));
        assert_eq!(slots(&mut vec![0u64], 1 << 58), Err(Error::OutOfMemory));
    }
}
