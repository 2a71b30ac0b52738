//! Reads the file as we write it, and as spreadsheets and editors save it.

use super::{COLUMNS, Row, dates, is_session_id};

const SEPARATORS: [char; 4] = [',', ';', '\t', '|'];

#[derive(Debug, Default, PartialEq)]
pub struct Contents {
    pub rows: Vec<Row>,
    /// Whether it also holds lines or columns that writing the rows would drop.
    pub has_strays: bool,
}

#[derive(Clone, Copy)]
struct Layout {
    separator: char,
    /// A spreadsheet that expects this separator took each of our lines for one cell, and saved it so.
    wrapper: Option<char>,
    /// The position of each of [`COLUMNS`].
    columns: [usize; 4],
    width: usize,
}

/// `None` for text that is something else than an index.
pub fn parse(text: &str) -> Option<Contents> {
    let lines: Vec<&str> = text.split(['\n', '\r']).filter(|line| !is_blank(line)).collect();
    let layout = lines.iter().find_map(|line| Layout::of_header(line)).or_else(|| Layout::of_rows(&lines));
    let Some(layout) = layout else { return lines.iter().all(|line| is_comment(line)).then(Contents::default) };
    let (comments, records): (Vec<_>, Vec<_>) =
        layout.records(&lines).into_iter().partition(|record| layout.is_comment(record));
    // One is the warning, ours or the original plugin's.
    let notes: Vec<_> = comments.iter().filter(|comment| comment.contains('#')).collect();
    let has_notes = notes.len() > 1 || notes.iter().any(|note| !note.to_lowercase().contains("untrusted"));
    let mut contents = Contents { rows: Vec::new(), has_strays: has_notes };
    for record in &records {
        let cells = layout.cells(record);
        let [id, folder, date, recap] = layout.columns.map(|index| cells.get(index).cloned().unwrap_or_default());
        if !is_session_id(&id) {
            contents.has_strays |= Layout::of_header(record).is_none();
            continue;
        }
        let extras =
            cells.iter().enumerate().filter(|(index, cell)| !layout.columns.contains(index) && !cell.is_empty());
        let mut row = Row { id, folder, date, recap };
        for (index, cell) in extras {
            // Past the header's last column, it is the rest of a recap that was typed without quotes.
            if index >= layout.width {
                row.recap = format!("{}{} {cell}", row.recap, layout.separator);
            } else {
                contents.has_strays = true;
            }
        }
        contents.rows.push(row);
    }
    dates::normalise(&mut contents.rows.iter_mut().map(|row| &mut row.date).collect::<Vec<_>>());
    Some(contents)
}

impl Layout {
    fn candidates() -> impl Iterator<Item = Self> {
        let plain = SEPARATORS.map(|separator| (separator, None));
        let wrapped = [';', '\t'].map(|wrapper| (',', Some(wrapper)));
        let layout = |(separator, wrapper)| Self { separator, wrapper, columns: [0, 1, 2, 3], width: COLUMNS.len() };
        plain.into_iter().chain(wrapped).map(layout)
    }

    fn of_header(line: &str) -> Option<Self> {
        Self::candidates().find_map(|mut layout| {
            let cells = layout.cells(line);
            for (column, name) in layout.columns.iter_mut().zip(COLUMNS) {
                *column = cells.iter().position(|cell| cell.eq_ignore_ascii_case(name))?;
            }
            layout.width = cells.len();
            Some(layout)
        })
    }

    fn of_rows(lines: &[&str]) -> Option<Self> {
        Self::candidates().find(|layout| lines.iter().any(|line| layout.is_row(line) && layout.cells(line).len() >= 4))
    }

    fn is_row(&self, line: &str) -> bool {
        self.cells(line).get(self.columns[0]).is_some_and(|id| is_session_id(id))
    }

    /// Once the columns are moved, a row may start with a recap such as `#12 is fixed`.
    fn is_comment(&self, line: &str) -> bool {
        is_comment(line) && !self.is_row(line)
    }

    /// Joins the lines of a cell that has line breaks. A quote that is never closed must not swallow the next row.
    fn records(&self, lines: &[&str]) -> Vec<String> {
        let (mut records, mut is_open) = (Vec::<String>::new(), false);
        for line in lines {
            let has_odd_quotes = line.matches('"').count() % 2 == 1;
            match records.last_mut() {
                Some(record) if is_open && !self.is_row(line) => {
                    record.extend([" ", line]);
                    is_open = !has_odd_quotes;
                }
                _ => {
                    records.push((*line).to_owned());
                    is_open = has_odd_quotes && !self.is_comment(line);
                }
            }
        }
        records
    }

    fn cells(&self, record: &str) -> Vec<String> {
        let unwrapped = self
            .wrapper
            .map(|wrapper| split(record, wrapper).join(&wrapper.to_string()).trim_end_matches(wrapper).to_owned());
        split(unwrapped.as_deref().unwrap_or(record), self.separator)
            .iter()
            .map(|cell| cell.trim().to_owned())
            .collect()
    }
}

fn split(record: &str, separator: char) -> Vec<String> {
    let mut reader =
        csv::ReaderBuilder::new().has_headers(false).delimiter(separator as u8).from_reader(record.as_bytes());
    reader.records().flatten().next().map(|cells| cells.iter().map(str::to_owned).collect()).unwrap_or_default()
}

fn is_blank(line: &str) -> bool {
    line.chars().all(|c| c.is_whitespace() || SEPARATORS.contains(&c) || matches!(c, '"' | '\u{1a}'))
}

/// `sep=` is Excel's way to name the separator.
fn is_comment(line: &str) -> bool {
    let line = line.trim_start_matches(|c: char| c.is_whitespace() || SEPARATORS.contains(&c) || c == '"');
    line.starts_with('#') || line.starts_with("sep=")
}
