//! The rows of a delimited table. Plain ones become numbers, and the rest are handed back.

use std::borrow::Cow;

use super::cells::Cells;
use super::line_ends::count_line_ends;
use crate::runtime::{Error, Result};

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

/// What a column is to a plain row.
#[derive(Clone, Copy)]
enum Role {
    Blank,
    Unread,
    Name,
    /// With its place among the wanted columns.
    Number(usize),
}

impl Layout {
    /// Reads `text`, which must end with a line's end.
    pub fn read<'text>(&self, text: &'text str) -> Result<Rows<'text>> {
        let (roles, width) = (self.roles()?, self.number_columns.len());
        let (mut rows, mut cells) = (Rows::default(), Cells::new(text, self.separator));
        let (mut start, mut counted) = (cells.start_row(), 0);
        while start < text.len() {
            let n_values = rows.values.len();
            rows.values.try_reserve(width)?;
            rows.values.resize(n_values + width, f64::NAN);
            let values = &mut rows.values[n_values..];
            let is_comment = text[start..].trim_start_matches('"').starts_with('#');
            match (!is_comment).then(|| self.read_plain(&mut cells, &roles, values)).flatten() {
                Some(name) if self.name_column.is_some() => {
                    rows.names.try_reserve(1)?;
                    rows.names.push(name.trim().to_owned());
                }
                Some(_) => {}
                None => {
                    rows.values.truncate(n_values);
                    cells.restart_row(start);
                    let Some(cells) = read_odd(&mut cells)? else { break };
                    rows.n_lines += count_line_ends(&text.as_bytes()[counted..start]);
                    counted = start;
                    rows.odd.try_reserve(1)?;
                    rows.odd.push(OddRow { n_above: n_values / width, line: rows.n_lines, cells });
                }
            }
            start = cells.start_row();
        }
        rows.n_lines += count_line_ends(&text.as_bytes()[counted..start]);
        rows.rest = &text[start..];
        Ok(rows)
    }

    fn roles(&self) -> Result<Vec<Role>> {
        let is_inside = |column| self.columns.contains(column);
        if !self.separator.is_ascii()
            || self.number_columns.is_empty()
            || !self.number_columns.iter().chain(&self.name_column).all(is_inside)
        {
            return Err(Error::Invalid("the layout does not describe a table".into()));
        }
        let mut roles = Vec::new();
        roles.try_reserve(self.columns.end)?;
        roles.resize(self.columns.start, Role::Blank);
        roles.resize(self.columns.end, Role::Unread);
        for (place, &column) in self.number_columns.iter().enumerate() {
            roles[column] = Role::Number(place);
        }
        if let Some(column) = self.name_column {
            roles[column] = Role::Name;
        }
        Ok(roles)
    }

    /// Fills in the row's values and gives any name, unless the row is odd.
    fn read_plain<'text>(
        &self,
        cells: &mut Cells<'text>,
        roles: &[Role],
        values: &mut [f64],
    ) -> Option<Cow<'text, str>> {
        let (mut name, mut spare) = (Cow::Borrowed(""), String::new());
        for &role in roles {
            if cells.is_row_over() {
                return None;
            }
            if let Role::Number(place) = role
                && !self.decimal_comma
                && let Some(value) = cells.take_numeral()
            {
                values[place] = value;
                continue;
            }
            let cell = cells.take()?;
            match role {
                _ if matches!(&cell, Cow::Owned(quoted) if quoted.contains(['\r', '\n'])) => {
                    return None;
                }
                Role::Blank if !cell.is_empty() => return None,
                Role::Blank | Role::Unread => {}
                Role::Name => name = cell,
                Role::Number(place) => values[place] = self.parse(cell.trim_ascii(), &mut spare)?,
            }
        }
        while !cells.is_row_over() {
            cells.take().filter(|cell| cell.is_empty())?;
        }
        values.iter().any(|value| !value.is_nan()).then_some(name)
    }

    fn parse(&self, cell: &str, spare: &mut String) -> Option<f64> {
        let number = if self.decimal_comma { with_point(cell, spare) } else { Some(cell) };
        // Without a digit at its end it may be a word, and those are the caller's to define.
        let number = number.filter(|_| cell.as_bytes().last().is_some_and(u8::is_ascii_digit));
        number.and_then(|number| fast_float2::parse(number).ok()).or_else(|| {
            self.words.iter().find(|(word, _)| word.eq_ignore_ascii_case(cell)).map(|word| word.1)
        })
    }
}

/// The rest of a row's cells, or none if the text ends within quotes.
fn read_odd(cells: &mut Cells) -> Result<Option<Vec<String>>> {
    let mut row = Vec::new();
    while !cells.is_row_over() {
        let Some(cell) = cells.take() else { return Ok(None) };
        row.try_reserve(1)?;
        row.push(cell.into_owned());
    }
    Ok(Some(row))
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
