//! Splits Markdown into the sentences that its author says in their own voice.

use followthrough_transcript::text::prose;

use super::Words;

/// Of a longer text only the start and the end are read, which bounds the time.
const MAX_BYTES: usize = 24_000;

#[derive(Debug, Clone)]
pub struct Sentence {
    pub text: String,
    /// Without whatever stands in double quotation marks.
    pub words: Words,
    /// Stands in a list or a table.
    pub is_item: bool,
}

impl Sentence {
    pub fn is_question(&self) -> bool {
        self.text.trim_end_matches(['*', '_', ')', ' ']).ends_with(['?', '？'])
    }
}

/// Leaves out code blocks, block quotes and pasted shell prompts.
pub fn sentences(text: &str) -> Vec<Sentence> {
    if text.len() <= MAX_BYTES {
        return read_lines(text);
    }
    let head = &text[..text.floor_char_boundary(MAX_BYTES / 2)];
    let tail = &text[text.ceil_char_boundary(text.len() - MAX_BYTES / 2)..];
    read_lines(&format!("{head}\n{tail}"))
}

fn read_lines(text: &str) -> Vec<Sentence> {
    let is_fence = |line: &str| line.starts_with("~~~") || line.starts_with("```") && line.matches("```").count() == 1;
    let lines = || text.lines().map(str::trim);
    let mut fences_left = lines().filter(|line| is_fence(line)).count();
    let mut is_in_code = false;
    let mut found = Vec::new();
    for line in lines() {
        if is_fence(line) {
            fences_left -= 1;
            // A cut can leave a fence without its partner, and that must not swallow the ending.
            is_in_code = !is_in_code && fences_left > 0;
        } else if !is_in_code && !line.starts_with('>') && !line.starts_with("$ ") {
            let item = item_text(line);

            found.extend(split_line(item.unwrap_or(line)).into_iter().filter_map(|text| {
                let words = Words::new(&prose(&without_quotations(text)));
                (!words.is_empty()).then(|| Sentence { text: text.to_owned(), words, is_item: item.is_some() })
            }));
        }
    }
    found
}

fn item_text(line: &str) -> Option<&str> {
    let after_number = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let markers: &[&str] =
        if after_number.len() < line.len() { &[". ", ") "] } else { &["- ", "* ", "+ ", "• ", "|"] };
    markers.iter().find_map(|marker| after_number.strip_prefix(marker))
}

fn split_line(line: &str) -> Vec<&str> {
    let mut pieces = Vec::new();
    let (mut start, mut is_in_code, mut is_in_quotes) = (0, false, false);
    for (at, c) in line.char_indices() {
        let end = at + c.len_utf8();
        match c {
            '`' => is_in_code = !is_in_code,
            '"' if !is_in_code => is_in_quotes = !is_in_quotes && line[end..].contains('"'),
            '.' | '!' | '?' | '。' | '？' | '！' if !is_in_code && !is_in_quotes => {
                let is_abbreviation = ["e.g.", "i.e.", " vs."].iter().any(|short| line[..end].ends_with(short));
                if !c.is_ascii() || line[end..].starts_with(' ') && !is_abbreviation {
                    pieces.push(line[start..end].trim());
                    start = end;
                }
            }
            _ => {}
        }
    }
    pieces.push(line[start..].trim());
    pieces
}

fn without_quotations(text: &str) -> String {
    let pieces: Vec<&str> = text.split(['"', '“', '”']).collect();
    if pieces.len().is_multiple_of(2) {
        return text.to_owned();
    }
    pieces.into_iter().step_by(2).collect::<Vec<_>>().join(" ")
}
