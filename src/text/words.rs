//! Lines of numbers between any white space, as Matrix Market has them.

use super::line_ends::count_line_ends;
use crate::runtime::Result;

/// The first line that is not as it should be.
#[derive(Debug, PartialEq)]
pub struct Stop<'text> {
    /// Its number, from 0.
    pub line: usize,
    /// Its text.
    pub text: &'text str,
}

/// What a piece of such a file holds.
#[derive(Debug, Default)]
pub struct Words<'text> {
    /// The numbers, line by line.
    pub values: Vec<f64>,
    /// How many lines there are.
    pub n_lines: usize,
    /// Where reading ended early, if it did.
    pub stop: Option<Stop<'text>>,
}

impl<'text> Words<'text> {
    /// Reads lines of `width` numbers. Empty lines, and those that start with `%`, are passed over.
    pub fn read(text: &'text str, width: usize) -> Result<Self> {
        let (mut values, mut start, mut stop) = (Vec::new(), 0, None);
        for line in text.split(['\n', '\r']) {
            let before = values.len();
            values.try_reserve(width)?;
            let mut words = line.split_ascii_whitespace().peekable();
            if words.peek().is_some_and(|word| !word.starts_with('%')) {
                values.extend(
                    words
                        .by_ref()
                        .take(width)
                        .map_while(|word| fast_float2::parse::<f64, _>(word).ok()),
                );
                if values.len() != before + width || words.next().is_some() {
                    let number = count_line_ends(&text.as_bytes()[..start]);
                    stop = Some(Stop { line: number, text: line });
                    break;
                }
            }
            start += line.len() + 1;
        }
        Ok(Self { values, n_lines: count_line_ends(text.as_bytes()), stop })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_and_any_white_space_are_passed_over() {
        let words = Words::read("1\t+1.5\r\n\n% note\n  2  1e+05", 2).unwrap();
        assert_eq!((words.values, words.stop), (vec![1.0, 1.5, 2.0, 1e5], None));
    }

    #[test]
    fn a_faulty_line_ends_the_reading() {
        for text in ["1 1.2.3", "1", "1 2 3", "1 2\0"] {
            let whole = format!("1 2\r\n{text}\n");
            assert_eq!(Words::read(&whole, 2).unwrap().stop, Some(Stop { line: 1, text }));
        }
    }
}
