//! Counts the lines of a text.

/// How many lines end in `text`, whether with `\n`, `\r\n` or `\r`.
pub(super) fn count_line_ends(text: &[u8]) -> usize {
    // A sum that fits in a byte lets the compiler count many bytes at once.
    let count = |byte| -> usize {
        let in_part = |part: &[u8]| part.iter().map(|&other| u8::from(other == byte)).sum::<u8>();
        text.chunks(128).map(|part| usize::from(in_part(part))).sum()
    };
    match count(b'\r') {
        0 => count(b'\n'),
        returns => count(b'\n') + returns - text.windows(2).filter(|pair| pair == b"\r\n").count(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_of_line_end_counts_once() {
        assert_eq!(count_line_ends(b"a\nb\r\nc\rd\n\re"), 5);
    }
}
