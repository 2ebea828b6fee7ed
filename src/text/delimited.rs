//! The rows of a delimited table. Plain ones become numbers, and the rest are handed back.

use csv_core::{ReadFieldResult, Reader, ReaderBuilder};

use super::count_line_ends;
use crate::memory::zeros;
use crate::{Error, Result};

/// Where a table's names and numbers are, and how its numbers are spelled.
#[derive(Debug, Clone)]
pub struct Layout {
    /// An ASCII character. A run of spaces is one separator.
    pub separator: u8,
    /// Whether decimals follow a comma.
    pub decimal_comma: bool,
    /// A plain row has cells up to here, and is blank outside this range.
    pub columns: std::ops::Range<usize>,
    /// The column of the rows' names.
    pub name_column: Option<usize>,
    /// The columns of numbers, in the order in which they are wanted.
    pub number_columns: Vec<usize>,
    /// Words that stand for a value, in any letter case.
    pub words: Vec<(String, f64)>,
}

/// A row that needs judgement: a comment, a short or an empty row, or one with other text.
#[derive(Debug, PartialEq)]
pub struct OddRow {
    /// How many plain rows are above it.
    pub n_above: usize,
    /// The line on which it starts, from 0.
    pub line: usize,
    /// Its cells, without their quotes.
    pub cells: Vec<String>,
}

/// What a piece of a table holds.
#[derive(Debug, Default)]
pub struct Rows<'text> {
    /// The name of each plain row, if the layout has names.
    pub names: Vec<String>,
    /// The plain rows' numbers, row by row.
    pub values: Vec<f64>,
    /// The other rows. Empty lines are in neither list.
    pub odd: Vec<OddRow>,
    /// How many lines were read.
    pub n_lines: usize,
    /// A last row that is still within quotes when the text ends.
    pub rest: &'text str,
}

impl Layout {
    /// Reads `text`, which must end with a line's end.
    pub fn read<'text>(&self, text: &'text str) -> Result<Rows<'text>> {
        let is_inside = |column| self.columns.contains(column);
        if !self.separator.is_ascii()
            || self.number_columns.is_empty()
            || !self.number_columns.iter().chain(&self.name_column).all(is_inside)
        {
            return Err(Error::Invalid("the layout does not describe a table".into()));
        }
        let (mut rows, mut record) = (Rows::default(), Record::new(self.separator, text.len())?);
        let (bytes, mut start, mut counted) = (text.as_bytes(), 0, 0);
        loop {
            start += bytes[start..].iter().take_while(|byte| is_line_end(byte)).count();
            let Some(length) = record.read(&bytes[start..])? else { break };
            let n_values = rows.values.len();
            if self.add_plain(&record, &bytes[start..start + length], &mut rows)?.is_none() {
                rows.values.truncate(n_values);
                rows.n_lines += count_line_ends(&bytes[counted..start]);
                counted = start;
                let cells = (0..record.len()).map(|at| as_text(record.cell(at))).collect();
                let n_above = n_values / self.number_columns.len();
                rows.odd.try_reserve(1)?;
                rows.odd.push(OddRow { n_above, line: rows.n_lines, cells });
            }
            start += length;
        }
        rows.n_lines += count_line_ends(&bytes[counted..start]);
        rows.rest = &text[start..];
        Ok(rows)
    }

    /// Adds the row, unless it is odd. Then it may leave some values behind.
    fn add_plain(&self, record: &Record, line: &[u8], rows: &mut Rows) -> Result<Option<()>> {
        let mut outside = (0..self.columns.start).chain(self.columns.end..record.len());
        let is_one_line = !line[..line.len() - 1].iter().fold(false, |is, b| is | is_line_end(b));
        if !is_one_line
            || record.len() < self.columns.end
            || record.cell(0).starts_with(b"#")
            || outside.any(|at| !record.cell(at).is_empty())
        {
            return Ok(None);
        }
        let Ok(cells) = std::str::from_utf8(record.filled()) else { return Ok(None) };
        rows.values.try_reserve(self.number_columns.len())?;
        let (mut has_value, mut spare) = (false, String::new());
        for &at in &self.number_columns {
            let cell = cells[record.span(at)].trim_ascii_end();
            let Some(value) = self.parse(cell, &mut spare) else { return Ok(None) };
            has_value |= !value.is_nan();
            rows.values.push(value);
        }
        if let Some(at) = self.name_column.filter(|_| has_value) {
            rows.names.try_reserve(1)?;
            rows.names.push(cells[record.span(at)].trim().to_owned());
        }
        Ok(has_value.then_some(()))
    }

    #[inline]
    fn parse(&self, cell: &str, spare: &mut String) -> Option<f64> {
        let number = if self.decimal_comma { with_point(cell, spare) } else { Some(cell) };
        // Without a digit at its end it may be a word, and those are the caller's to define.
        let number = number.filter(|_| cell.as_bytes().last().is_some_and(u8::is_ascii_digit));
        number.and_then(|number| number.parse().ok()).or_else(|| {
            self.words.iter().find(|(word, _)| word.eq_ignore_ascii_case(cell)).map(|word| word.1)
        })
    }
}

/// The cell with a point for its decimal comma, unless it has other marks.
fn with_point<'a>(cell: &str, spare: &'a mut String) -> Option<&'a str> {
    spare.clear();
    for letter in cell.chars() {
        spare.push(match letter {
            ',' if spare.ends_with(|last: char| last.is_ascii_digit()) => '.',
            '.' | ',' => return None,
            other => other,
        });
    }
    (!spare.contains(".e") && !spare.contains(".E")).then_some(spare)
}

fn is_line_end(byte: &u8) -> bool {
    matches!(byte, b'\r' | b'\n')
}

fn as_text(cell: &[u8]) -> String {
    String::from_utf8_lossy(cell).into_owned()
}

/// The cells of one row, end to end.
struct Record {
    reader: Reader,
    separator: u8,
    bytes: Vec<u8>,
    /// Where the first cell starts, and then where each ends.
    bounds: Vec<usize>,
}

impl Record {
    fn new(separator: u8, longest: usize) -> Result<Self> {
        let reader = ReaderBuilder::new().delimiter(separator).build();
        Ok(Self { reader, separator, bytes: zeros(longest)?, bounds: vec![0] })
    }

    /// Reads the row at the start of `text` and gives its length, or none if it does not end.
    fn read(&mut self, text: &[u8]) -> Result<Option<usize>> {
        self.bounds.truncate(1);
        let (mut taken, mut written) = (0, 0);
        loop {
            // People type a space after a separator, even before a quote.
            taken += text[taken..].iter().take_while(|&&byte| byte == b' ').count();
            match text.get(taken) {
                None => return Ok(None),
                Some(byte) if is_line_end(byte) && (self.separator == b' ' || self.len() == 0) => {
                    // The reader must see the line end, but no cell comes before it.
                    self.reader.read_field(&text[taken..=taken], &mut [0]);
                    return Ok(Some(taken + 1));
                }
                Some(_) => {}
            }
            let (found, n_in, n_out) =
                self.reader.read_field(&text[taken..], &mut self.bytes[written..]);
            let ReadFieldResult::Field { record_end } = found else { return Ok(None) };
            (taken, written) = (taken + n_in, written + n_out);
            self.bounds.try_reserve(1)?;
            self.bounds.push(written);
            if record_end {
                return Ok(Some(taken));
            }
        }
    }

    fn len(&self) -> usize {
        self.bounds.len() - 1
    }

    fn span(&self, column: usize) -> std::ops::Range<usize> {
        self.bounds[column]..self.bounds[column + 1]
    }

    fn cell(&self, column: usize) -> &[u8] {
        &self.bytes[self.span(column)]
    }

    fn filled(&self) -> &[u8] {
        &self.bytes[..self.bounds[self.len()]]
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn layout(separator: u8, decimal_comma: bool) -> Layout {
        let words = vec![("na".into(), f64::NAN), ("true".into(), 1.0)];
        let (columns, name_column, number_columns) = (0..3, Some(0), vec![2, 1]);
        Layout { separator, decimal_comma, columns, name_column, number_columns, words }
    }

    #[test]
    fn plain_rows_become_numbers_and_the_rest_keep_their_place() {
        let text = "a, 1.5,TRUE\r\n\r\n# note\r\n \"b, c\",\"2\",-3e2,\rd,x,1\n\"e\n";
        let rows = layout(b',', false).read(text).unwrap();
        assert_eq!(rows.names, ["a", "b, c"]);
        assert_eq!(rows.values, [1.0, 1.5, -300.0, 2.0]);
        let places: Vec<_> = rows.odd.iter().map(|row| (row.n_above, row.line)).collect();
        assert_eq!(places, [(1, 2), (2, 4)]);
        assert_eq!((rows.n_lines, rows.rest), (5, "\"e\n"));
    }

    #[test]
    fn a_run_of_spaces_is_one_separator() {
        let rows = layout(b' ', true).read("  a   1,5 2  \nb 1 \nc 1.5 2\n").unwrap();
        assert_eq!(rows.values, [2.0, 1.5]);
        assert_eq!(rows.odd[0].cells, ["b", "1"]);
        assert_eq!(rows.odd[1].cells, ["c", "1.5", "2"]);
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(256))]

        #[test]
        fn no_text_is_a_panic(text in "[1,\" \r\né.#\u{feff}]{0,24}", is_spaced: bool) {
            let (text, separator) = (text + "\n", if is_spaced { b' ' } else { b',' });
            let rows = layout(separator, is_spaced).read(&text).unwrap();
            prop_assert_eq!(rows.values.len(), 2 * rows.names.len());
        }
    }
}
