//! Steps through the cells of delimited text.

use std::borrow::Cow;

use csv_core::{ReadFieldResult, Reader, ReaderBuilder};

/// A place in a text that ends with a line's end.
pub struct Cells<'text> {
    text: &'text str,
    at: usize,
    separator: u8,
    is_row_over: bool,
    quoted: Reader,
}

impl<'text> Cells<'text> {
    /// The `separator` must be ASCII. A run of spaces is one separator.
    pub fn new(text: &'text str, separator: u8) -> Self {
        let quoted = ReaderBuilder::new().delimiter(separator).build();
        Self { text, at: 0, separator, is_row_over: true, quoted }
    }

    /// Passes over empty lines, and gives the place where the next row starts.
    pub fn start_row(&mut self) -> usize {
        self.skip(|byte| byte == b' ' || is_line_end(byte));
        self.restart_row(self.at);
        self.at
    }

    /// Goes back to a place that `start_row` gave.
    pub fn restart_row(&mut self, start: usize) {
        (self.at, self.is_row_over) = (start, false);
        self.quoted.reset();
    }

    pub fn is_row_over(&self) -> bool {
        self.is_row_over
    }

    /// Takes the next cell if it is a bare numeral. Most are, and this passes over each only once.
    #[inline]
    pub fn take_numeral(&mut self) -> Option<f64> {
        let rest = &self.text.as_bytes()[self.at..];
        let (value, length) =
            self.count_at(rest).or_else(|| fast_float2::parse_partial(rest).ok())?;
        let &[last, end] = rest.get(length.checked_sub(1)?..=length)? else { return None };
        (last.is_ascii_digit() && self.is_cell_end(end)).then(|| {
            self.finish_cell(length + 1, end != self.separator);
            value
        })
    }

    /// Counts are short, so the general parser would spend most of its time on starting.
    #[inline]
    fn count_at(&self, rest: &[u8]) -> Option<(f64, usize)> {
        let mut count = 0_u32;
        for (length, &byte) in rest.iter().take(9).enumerate() {
            if !byte.is_ascii_digit() {
                return self.is_cell_end(byte).then(|| (f64::from(count), length));
            }
            count = 10 * count + u32::from(byte - b'0');
        }
        None
    }

    /// Takes the next cell, without its quotes. There is none if the text ends first.
    pub fn take(&mut self) -> Option<Cow<'text, str>> {
        // People type a space after a separator, even before a quote.
        self.skip(|byte| byte == b' ');
        let rest = &self.text[self.at..];
        if rest.starts_with('"') {
            return self.take_quoted().map(Cow::Owned);
        }
        let length = rest.bytes().position(|byte| self.is_cell_end(byte))?;
        self.finish_cell(length + 1, rest.as_bytes()[length] != self.separator);
        Some(Cow::Borrowed(&rest[..length]))
    }

    fn take_quoted(&mut self) -> Option<String> {
        let (mut cell, mut piece) = (Vec::new(), [0; 64]);
        while self.at < self.text.len() {
            let rest = &self.text.as_bytes()[self.at..];
            let (found, n_in, n_out) = self.quoted.read_field(rest, &mut piece);
            cell.extend_from_slice(&piece[..n_out]);
            if let ReadFieldResult::Field { record_end } = found {
                self.finish_cell(n_in, record_end);
                return String::from_utf8(cell).ok();
            }
            self.at += n_in;
        }
        None
    }

    #[inline]
    fn finish_cell(&mut self, length: usize, is_row_over: bool) {
        (self.at, self.is_row_over) = (self.at + length, is_row_over);
        if self.separator == b' ' && !is_row_over {
            self.skip(|byte| byte == b' ');
            self.is_row_over = self.text.as_bytes().get(self.at).copied().is_some_and(is_line_end);
        }
    }

    #[inline]
    fn is_cell_end(&self, byte: u8) -> bool {
        byte == self.separator || is_line_end(byte)
    }

    #[inline]
    fn skip(&mut self, is_skipped: impl Fn(u8) -> bool) {
        let rest = &self.text.as_bytes()[self.at..];
        self.at += rest.iter().take_while(|&&byte| is_skipped(byte)).count();
    }
}

#[inline]
fn is_line_end(byte: u8) -> bool {
    matches!(byte, b'\r' | b'\n')
}
